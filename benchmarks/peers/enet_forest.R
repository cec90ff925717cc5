# Rscript enet_forest.R PEER DIRECTORY: fit the cohort that benchmarks.enet_forest left in DIRECTORY.
# Writes the CPU seconds, then each test sample's probability of the second class, value or risk.
arguments <- commandArgs(TRUE)
suppressMessages(library(arguments[1], character.only = TRUE))
read_doubles <- function(name) {
  path <- file.path(arguments[2], name)
  readBin(path, "double", file.size(path) / 8)
}
has_file <- function(name) file.exists(file.path(arguments[2], name))
family <- if (has_file("time")) "cox" else if (has_file("values")) "gaussian" else "binomial"
y <- switch(family,
  cox = survival::Surv(read_doubles("time"), read_doubles("event")),
  gaussian = read_doubles("values"),
  binomial = factor(read_doubles("y"))
)
x <- matrix(read_doubles("x"), nrow = NROW(y), byrow = TRUE)
test <- matrix(read_doubles("test"), ncol = ncol(x), byrow = TRUE)
colnames(x) <- colnames(test) <- paste0("g", seq_len(ncol(x)))
fit <- list(
  glmnet = function() {
    model <- cv.glmnet(x, y, family = family, alpha = 0.5, nfolds = 5, nlambda = 12)
    predict(model, test, s = "lambda.min", type = "response")
  },
  ranger = function() {
    model <- ranger(x = x, y = y, probability = family == "binomial", num.threads = 1, seed = 0,
                    splitrule = if (family == "cox") "maxstat",
                    min.node.size = NROW(y) %/% 10, importance = "impurity", verbose = FALSE)
    predicted <- predict(model, test, num.threads = 1)
    switch(family, cox = rowSums(predicted$chf), gaussian = predicted$predictions,
           binomial = predicted$predictions[, "1"])
  }
)[[arguments[1]]]
set.seed(0)
used <- system.time(scores <- fit())
writeBin(c(used[["user.self"]] + used[["sys.self"]], scores), file.path(arguments[2], "out"))
