from frace.racing.blocks import Blocks


def seeds(blocks, count):
    return [blocks[number].seed for number in range(1, count + 1)]


def test_seeds_are_distinct_positive_31_bit_numbers_also_from_the_fresh_ones():
    both = seeds(Blocks(7, []), 30_000) + seeds(Blocks(7, [], fresh=True), 30_000)
    assert len(set(both)) == 60_000
    assert 0 < min(both) < max(both) < 2**31


def test_seeds_depend_on_the_races_seed_and_the_block_alone():
    assert seeds(Blocks(1, []), 9) == seeds(Blocks(1, ["a", "b"]), 9)
    assert not set(seeds(Blocks(1, []), 50)) & set(seeds(Blocks(2, []), 50))


def test_each_pass_visits_every_instance_in_a_new_order():
    instances = list("abcdefgh")
    blocks = Blocks(0, instances)
    visited = [blocks[number].instance for number in range(16, 0, -1)]
    assert sorted(visited[:8]) == sorted(visited[8:]) == instances
    assert visited[:8] != visited[8:]
    assert instances[blocks[5].instance_number - 1] == blocks[5].instance


def test_the_order_can_be_kept():
    assert [Blocks(0, "abc", shuffle=False)[number].instance for number in range(1, 6)] == list("abcab")
