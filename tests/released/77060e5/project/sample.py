import docopt
import markupsafe
import words


def main():
    print(markupsafe.escape(words.WORD), docopt.__version__)
