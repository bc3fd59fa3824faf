# Reads one call of `tune` after another. Instances are a problem's blocks, and Python computes the costs.
suppressMessages(library(irace))
replies <- file("stdin", "r")

tune <- function(text, digits, start = NULL, ...) {
  parameters <- readParameters(text = text, digits = digits)
  say <- function(block, bound, configuration) {
    cat("@", block, bound, unlist(lapply(unclass(configuration)[parameters$names], as.character)), "\n")
    flush(stdout())
  }
  seen <- list()
  run <- function(experiment, scenario) {
    seen[[as.character(experiment$id_configuration)]] <<- experiment$configuration
    bound <- experiment$bound
    say(experiment$instance, if (is.null(bound) || is.na(bound)) Inf else bound, experiment$configuration)
    reply <- as.list(as.numeric(strsplit(readLines(replies, 1), " ")[[1]]))
    setNames(reply, c("cost", "time")[seq_along(reply)])
  }
  best <- suppressWarnings(irace(list(
    parameters = parameters, targetRunner = run, deterministic = TRUE, sampleInstances = FALSE,
    initConfigurations = if (!is.null(start)) readConfigurationsFile(text = start, parameters = parameters),
    logFile = "", quiet = TRUE, ...
  )))
  # irace 4.4.1 returns only the elites' numbers when too little is left for its post-selection.
  say(0, Inf, if (is.data.frame(best)) best[1, ] else seen[[as.character(best[1])]])
}

while (length(call <- readLines(replies, 1))) eval(parse(text = call))
