import sample


def test_it_greets(capsys):
    sample.main()
    assert capsys.readouterr().out.startswith("&lt;hello&gt;")
