import idna
import markupsafe
import words


def main():
    print(markupsafe.escape(words.GREETING), idna.__version__)
