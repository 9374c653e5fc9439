import pytest

from stream_curate.rules.labels.scorers import Scorer, asks_for, scorer_for, source_warning

BOXED = "{problem} Put the final answer within \\boxed{}."
ANSWER_LINE = "The last line should be of the form Answer: $Answer.\n\n{problem}"


@pytest.mark.parametrize(
    ("data_source", "scorer"),
    [
        ("DigitalLearningGmbH/MATH-lighteval", Scorer.BOXED),
        ("math_dapo", Scorer.ANSWER_LINE),
        ("aime2024", Scorer.ANSWER_LINE),
        ("openai/gsm8k", Scorer.GSM8K),
        ("numina_olympiads", Scorer.SYMPY),
        *[(name, None) for name in ["AIME", "MATH", "DeepScaleR", "", "numina_other", "taco"]],
    ],
)
def test_the_data_source_picks_the_scorer(data_source, scorer):
    assert scorer_for(data_source) is scorer


def test_a_prompt_asks_only_for_its_own_form():
    assert [scorer for scorer in Scorer if asks_for(scorer, BOXED)] == [Scorer.BOXED, Scorer.SYMPY]
    assert [scorer for scorer in Scorer if asks_for(scorer, ANSWER_LINE)] == [Scorer.ANSWER_LINE]
    assert [scorer for scorer in Scorer if asks_for(scorer, 'Answer after "####".')] == [Scorer.GSM8K]
    assert not asks_for(Scorer.ANSWER_LINE, "Question: {problem}\nAnswer: ")


def test_a_matching_pair_gets_no_warning():
    assert source_warning("lighteval/MATH", BOXED) is None
    assert source_warning("math_dapo", ANSWER_LINE) is None


@pytest.mark.parametrize(
    ("data_source", "cause", "remedy"),
    [
        ("DeepScaleR", "no scorer", "your own reward function"),
        ("Math_DAPO", "no scorer", "spell it 'math_dapo'"),
        ("taco", "another task", "--preset"),
        ("math_dapo", Scorer.ANSWER_LINE.wants, "--prompt-template"),
    ],
)
def test_a_warning_gives_cause_and_remedy(data_source, cause, remedy):
    warning = source_warning(data_source, BOXED)
    assert repr(data_source) in warning
    assert cause in warning
    assert remedy in warning
