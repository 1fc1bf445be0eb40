"""Follows the task page on tests word for word, as test_docs.py does."""

import pytest
import test_docs
from test_docs import steps_of

follow, project, stand_in = test_docs.follow, test_docs.project, test_docs.stand_in


@pytest.mark.full
def test_with_a_model_and_redis(follow, project):
    follow(*steps_of("run-tests"))
    log = follow("nix log .#checks.x86_64-linux.default")
    assert "PONG" in log and "1 passed" in log
    production = follow("nix path-info --recursive $(nix build --no-link --print-out-paths)")
    assert "bert-base" not in production and "-redis\n" not in production

    test = project / "test_tally.py"
    test.write_text(test.read_text().replace("bert-base-uncased", "bert-base-cased"))
    assert 'models = [ "owner/name" ]' in follow("nix flake check", status=100)
