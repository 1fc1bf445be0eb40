import sample
import six


def test_main(capsys):
    sample.main()
    assert capsys.readouterr().out == "&lt;hello&gt; 0.6.2\n"
    assert six.__version__ == "1.16.0"
