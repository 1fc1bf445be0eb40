WORD = "<hello>"
