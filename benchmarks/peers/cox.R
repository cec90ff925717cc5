# Held-out risks of glmnet's cross-validated Cox model. Arguments: a folder, and alpha.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(glmnet))
inside <- function(name) file.path(arguments[1], name)
facts <- read.csv(inside("facts.csv"))
x <- matrix(readBin(inside("x.bin"), "double", file.size(inside("x.bin")) / 8), nrow(facts), byrow = TRUE)
# glmnet refuses a time of zero. A shift changes no order.
y <- survival::Surv(facts$time + 1, facts$event)
risk <- numeric(nrow(facts))
set.seed(0)
used <- system.time(for (fold in unique(facts$fold)) {
  test <- facts$fold == fold
  fit <- cv.glmnet(x[!test, ], y[!test], family = "cox", alpha = as.numeric(arguments[2]),
                   nfolds = 5, nlambda = 20, lambda.min.ratio = if (arguments[2] == "0") 1e-3 else 0.1)
  # The empty model ranks nobody, so the best of the others is taken.
  best <- fit$lambda[-1][which.min(fit$cvm[-1])]
  risk[test] <- predict(fit, x[test, ], s = best)
})
writeBin(c(used[["user.self"]], risk), inside("risk.bin"))
