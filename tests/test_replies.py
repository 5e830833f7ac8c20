"""Reading models' replies, and the numbers in steps."""

from hypothesis import given
from hypothesis import strategies as st

from hermes_agent.verify.translation import numerals
from hermes_agent.verify.translation.replies import last_theorem, proof_in, says_same

SIGNATURE = "(n : ℕ := 1) (h : 0 < n) : let m := n + 1; 1 < m"
COMMENTS = st.sampled_from(["", "-- theorem x : False := sorry /-\n", "/- := /- nested -/ theorem y -- -/", "/-- ` -/"])
PIECES = st.lists(st.sampled_from([*"```|lean4|\n|theorem t|:=|/-|-/|--|(|)|let| by|:|yes".split("|")])).map("".join)


@given(st.lists(COMMENTS, min_size=3, max_size=3), st.sampled_from(["theorem t", "lemma a.b'", "example"]))
def test_comments_and_names_change_nothing(comments, opening):
    first, second, third = comments
    found = last_theorem(
        f"Here:\n```lean\nimport Mathlib\n{first}\n{opening} {SIGNATURE} {second}:= by omega {third}\n```"
    )
    assert found == ("", SIGNATURE, "by omega")


@given(PIECES)
def test_any_reply_gives_a_proof_to_try_and_a_plain_opinion(reply):
    assert isinstance(proof_in(reply).proof, str) and (not says_same(reply) or "yes" in reply)


@given(st.integers(0, 10**12), st.sampled_from(["{}", "{:,}", "${:,}$", "{}.00"]))
def test_a_number_is_found_however_it_is_written(number, form):
    text = f"Step 7: so a_3 comes to {form.format(number)}."
    assert [mention.value for mention in numerals.mentions(text)] == [number]


def test_numbers_in_words():
    text = "Two odd numbers, fifty-four pens and one thousand two hundred and six cups"
    assert [(one.value, one.is_needed) for one in numerals.mentions(text)] == [(2, False), (54, True), (1206, True)]
