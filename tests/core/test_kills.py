from tests import kills


def test_no_confirmed_decision_is_lost_to_a_kill(tmp_path):
    kinds = ("save", "import", "merge", "passphrase", "upgrade")
    assert kills.run(5, tmp_path) == dict.fromkeys(kinds, 1)
