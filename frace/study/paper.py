"""The published figures: Tables 2 to 4 of Fialho, Schoenauer and Sebag, "Analysis of Adaptive Operator
Selection Techniques on the Royal Road and Long K-Path Problems", GECCO 2009."""

from typing import NamedTuple

PATH, ROAD = "long-k-path", "royal-road"
RULES = ("dmab", "mab", "ap", "pm")
CREDITS = ("xabs", "xnorm", "avgabs", "avgnorm")


class Published(NamedTuple):
    runs: int
    survivors: int
    # The winner's generations, and its settings in the order of `aos.grid`.
    best: int
    median: int
    settings: tuple[float, ...]


PUBLISHED = {
    (PATH, "dmab", "xabs"): Published(6572, 16, 38, 3641, (500, 50, 10)),
    (PATH, "mab", "xabs"): Published(1088, 20, 33, 7201, (50, 100)),
    (PATH, "ap", "xabs"): Published(1819, 1, 43, 5207, (500, 0.2)),
    (PATH, "pm", "xabs"): Published(841, 11, 38, 5003, (500, 0.1, 0.1)),
    (PATH, "dmab", "xnorm"): Published(10397, 72, 14, 4680, (50, 10, 0.1)),
    (PATH, "mab", "xnorm"): Published(437, 1, 23, 4851, (50, 100)),
    (PATH, "ap", "xnorm"): Published(1770, 1, 43, 5207, (500, 0.2)),
    (PATH, "pm", "xnorm"): Published(840, 10, 43, 5198, (50, 0.2)),
    (PATH, "dmab", "avgabs"): Published(17878, 261, 45, 5794, (50, 0.5, 500)),
    (PATH, "mab", "avgabs"): Published(971, 17, 736, 3851, (50, 10)),
    (PATH, "ap", "avgabs"): Published(2666, 1, 43, 5207, (500, 0.2)),
    (PATH, "pm", "avgabs"): Published(1564, 29, 65, 4592, (50, 0, 0.3)),
    (PATH, "dmab", "avgnorm"): Published(12449, 78, 770, 3840, (50, 0.005, 10)),
    (PATH, "mab", "avgnorm"): Published(1088, 20, 736, 3304, (50, 0.001)),
    (PATH, "ap", "avgnorm"): Published(1608, 1, 43, 5207, (500, 0.2)),
    (PATH, "pm", "avgnorm"): Published(1600, 32, 4, 4720, (50, 0.05, 0.3)),
    (ROAD, "dmab", "xabs"): Published(9352, 40, 1889, 6572, (50, 0.0005, 0.0001)),
    (ROAD, "mab", "xabs"): Published(1197, 21, 1751, 6472, (50, 0.1)),
    (ROAD, "ap", "xabs"): Published(2304, 17, 2963, 7994, (50, 0.05, 0.9, 0.3)),
    (ROAD, "pm", "xabs"): Published(1156, 20, 2121, 9304, (50, 0, 0.1)),
    (ROAD, "dmab", "xnorm"): Published(11623, 108, 1751, 7086, (50, 0.001, 25)),
    (ROAD, "mab", "xnorm"): Published(1124, 20, 2555, 7659, (50, 5)),
    (ROAD, "ap", "xnorm"): Published(2518, 18, 1293, 6823, (50, 0, 0.1, 0.9)),
    (ROAD, "pm", "xnorm"): Published(1236, 11, 2583, 9561, (50, 0, 0.9)),
    (ROAD, "dmab", "avgabs"): Published(11650, 89, 2845, 10429, (50, 0.0001, 0.1)),
    (ROAD, "mab", "avgabs"): Published(1092, 14, 2845, 11252, (50, 0.0001)),
    (ROAD, "ap", "avgabs"): Published(1478, 1, 2948, 13508, (500, 0.2)),
    (ROAD, "pm", "avgabs"): Published(898, 14, 3081, 9668, (50, 0, 0.1)),
    (ROAD, "dmab", "avgnorm"): Published(8790, 51, 1230, 8338, (50, 0.0001, 100)),
    (ROAD, "mab", "avgnorm"): Published(821, 11, 1230, 8338, (50, 0.0001)),
    (ROAD, "ap", "avgnorm"): Published(1478, 1, 2948, 13508, (500, 0.2)),
    (ROAD, "pm", "avgnorm"): Published(400, 1, 2594, 12441, (50, 0.1, 0.1)),
}
