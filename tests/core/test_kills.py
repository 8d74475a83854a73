from tests import kills


def test_no_confirmed_decision_is_lost_to_a_kill(tmp_path):
    assert kills.run(4, tmp_path) == {"save": 1, "import": 1, "merge": 1, "passphrase": 1}
