# Rscript c50.R FILE: the last two columns are the target and the fold. Prints accuracy, rules, conditions and seconds.
table <- read.csv(commandArgs(TRUE)[1], stringsAsFactors = TRUE, na.strings = "")
fold <- table[[ncol(table)]]
y <- factor(table[[ncol(table) - 1]])
x <- table[seq_len(ncol(table) - 2)]
invisible(loadNamespace("C50"))
each <- sapply(unique(fold), function(k) {
  seconds <- system.time(model <- C50::C5.0(x[fold != k, ], y[fold != k], rules = TRUE))[["user.self"]]
  lines <- strsplit(model$rules, "\n")[[1]]
  conditions <- as.integer(sub('conds="([0-9]+)".*', "\\1", grep("^conds=", lines, value = TRUE)))
  c(sum(predict(model, x[fold == k, ]) == y[fold == k]), length(conditions), sum(conditions), seconds)
})
cat(sum(each[1, ]) / length(y), rowMeans(each[2:4, ]))
