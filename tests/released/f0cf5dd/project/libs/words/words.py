GREETING = "<hello>"
