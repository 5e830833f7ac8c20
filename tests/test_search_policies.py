"""What each policy does, told results by hand and with no model."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_agent import SearchAlgorithm, SearchConfig, Verdict
from hermes_agent.scoring.session import StepScore
from hermes_agent.search import Draw, Drop, Ending, Tree
from hermes_agent.search.policies import POLICIES
from hermes_agent.search.policies.levels import apportion


class Table:
    """Plays the engine's part."""

    def __init__(self, algorithm, threshold=None, problem="?", **settings):
        config = SearchConfig(algorithm=algorithm, **settings)
        self.tree = Tree(problem, config.aggregate, threshold, is_calibrated=True)
        self.policy = POLICIES[config.algorithm](config, self.tree)

    def ask(self):
        for move in self.policy.select():
            if isinstance(move, Drop):
                self.tree.end(move.branch, Ending.DROPPED)
                self.policy.update(move.branch)
            else:
                self.tree.draw(move)
        return list(self.tree.running)

    def tell(self, branch, *scores, answer=None, text="step"):
        """A score of 0 is a refutation."""
        for score in scores:
            branch.tip = self.tree.add(branch.tip, f"{text} #{'x' * len(self.tree.steps)}\n\n", branch.tip.tokens + 10)
            self.tree.judge(branch.tip, StepScore(Verdict.INCORRECT if score == 0 else Verdict.UNDECIDED, score))
        branch.tokens, branch.answer, branch.vote = 10 * len(scores), answer, answer
        is_pruned = self.policy.prunes and branch.first_wrong
        is_paused = branch.draw.is_one_step and not answer
        self.tree.end(branch, Ending.PRUNED if is_pruned else Ending.PAUSED if is_paused else Ending.FINISHED)
        self.policy.update(branch)
        return branch.tip

    def winner(self, *chains):
        for branch, (answer, *scores) in zip(self.ask(), chains, strict=True):
            self.tell(branch, *scores, answer=answer)
        return self.policy.choose(self.tree.ended).answer


@pytest.mark.parametrize(("aggregate", "winner"), [("product", "a"), ("min", "b"), ("mean", "c"), ("last", "d")])
def test_best_of_n_aggregates(aggregate, winner):
    chains = [("a", 0.9, 0.7), ("b", 0.75, 0.75), ("c", 1, 1, 1, 1, 0.5), ("d", 0.1, 0.99)]
    assert Table("best_of_n", budget=4, aggregate=aggregate, vote="argmax").winner(*chains) == winner


@pytest.mark.parametrize(("vote", "winner"), [("plain", "a"), ("weighted", "b"), ("reranked", "c"), ("argmax", "d")])
def test_each_vote(vote, winner):
    chains = [*[("a", 0)] * 4, *[("b", 0.6)] * 3, ("c", 0.9), ("c", 0.1), ("d", 0.99)]
    assert Table("majority", budget=10, vote=vote).winner(*chains) == winner


@pytest.mark.parametrize("aggregate", ["mean", "last"])
def test_a_refuted_step_makes_any_score_zero(aggregate):
    table = Table("majority", budget=1, aggregate=aggregate)
    tip = table.tell(*table.ask(), 0, 0.9)
    assert table.tree.chain_score(tip) == table.tree.value(tip) == 0


def test_a_scorers_fault_does_not_win():
    table = Table("best_of_n", budget=3)
    good, bad, missed = (table.tell(b, score) for b, score in zip(table.ask(), (0.9, 0.3, None), strict=True))
    missed.score.fault = "timed out"
    assert table.tree.value(good) > table.tree.value(missed) > table.tree.value(bad)


@pytest.mark.parametrize(("algorithm", "counts"), [("beam", [0, 3, 3, 0, 0, 0]), ("rebase", [0, 3, 2, 1, 0, 0])])
def test_a_depth_is_shared_among_the_best(algorithm, counts):
    table = Table(algorithm, budget=6)
    tips = [table.tell(b, score) for b, score in zip(table.ask(), (0.2, 0.9, 0.8, 0.7, 0.1, 0), strict=True)]
    starts = [branch.start for branch in table.ask()]
    assert [starts.count(tip) for tip in tips] == counts


def test_a_finished_solution_narrows_the_beam():
    table = Table("beam", budget=4)
    for branch, answer in zip(table.ask(), ("1", None, None, None), strict=True):
        table.tell(branch, 0.9, answer=answer)
    assert len(table.ask()) == 3


def test_backtracking_accepts_holds_and_backs_up():
    table = Table("backtracking", threshold=0.65, candidates=2)

    def step(start, score, **said):
        [branch] = table.ask()
        assert branch.start is start
        return table.tell(branch, score, **said)

    neutral = step(table.tree.root, 0.7)
    positive = step(table.tree.root, 0.9)
    step(positive, 0.3)
    step(positive, 0)
    step(neutral, 0.9, answer="1")
    assert not table.ask()


@pytest.mark.parametrize(("exploration", "tries_others"), [(0, False), (2**0.5, True)])
def test_mcts_favours_the_rewarding_branch_and_explores_the_rest(exploration, tries_others):
    table, firsts = Table("mcts", budget=40, concurrency=1, exploration=exploration), []
    for score in (0.3, 0.9, 0.3):
        firsts.append(table.tell(*table.ask(), score, 1, 1, answer="1").path[0])
    later = []
    while running := table.ask():
        later.append(table.tell(*running, 1, 1, answer="1").path[0])
    assert len(later) == 37 and later.count(firsts[1]) > 18 and (firsts[0] in later) == tries_others


def test_mcts_keeps_several_simulations_in_flight():
    assert len(Table("mcts", budget=16).ask()) == 4


def auto_draws(*answers, budget=16, **settings):
    table, said = Table("auto", budget=budget, **settings), iter(answers)
    while running := table.ask():
        answer, score = next(said)
        table.tell(running[0], score, answer=answer)
    return table.tree.whole_draws, table.policy.choose([b for b in table.tree.ended if b.answer]).answer


def test_auto_stops_when_samples_agree_and_gives_up_when_none_do():
    agreeing, _ = auto_draws(*[("1", None)] * 16)
    scattered, _ = auto_draws(*((str(n), None) for n in range(16)))
    assert 2 <= agreeing <= 3 < scattered < 12


def test_one_well_scored_sample_does_not_end_the_vote():
    table = Table("auto", budget=16)
    for answer, score in ("1", 0.01), ("2", 0.01), ("3", 0.9):
        table.tell(table.ask()[0], score, answer=answer)
    assert table.ask()


@pytest.mark.parametrize(("score", "still_heeds"), [(0.3, False), (0, True)])
def test_only_pruning_by_scores_costs_a_scorer_its_trust(score, still_heeds):
    table = Table("auto", threshold=0.65)
    for _ in range(2):
        table.tell(table.ask()[0], score)
    assert table.ask()[-1].draw.heeds_scores == still_heeds


def test_auto_does_not_favour_a_short_solution_for_having_fewer_scores():
    assert Table("auto", budget=2).winner(("short", 0.7), ("long", *[0.8] * 9)) == "long"


def test_auto_spends_its_whole_budget_to_find_one_sound_answer():
    assert auto_draws(*[("1", 0)] * 15, ("2", None)) == (16, "2")


def test_auto_drops_a_sample_that_runs_away():
    table = Table("auto", budget=16)
    first, runaway, *_ = table.ask()
    table.tell(first, None, answer="1")
    runaway.tokens = 1000
    assert runaway not in table.ask()


@pytest.mark.parametrize(("text", "answer"), [("3 * 4", "12.67"), ("3 * 3", "9")])
def test_auto_trusts_less_a_rounded_answer_or_one_that_ignores_a_number(text, answer):
    table = Table("auto", budget=2, problem="3 rows of 4")
    doubtful, plain = table.ask()
    table.tell(doubtful, None, answer=answer, text=text)
    table.tell(plain, None, answer="12", text="3 * 4")
    assert table.policy.choose(table.tree.ended) is plain


@given(st.integers(0, 1024), st.lists(st.floats(1e-300, 1), min_size=1))
def test_shares_add_up(total, shares):
    counts = apportion(total, shares)
    assert sum(counts) == total
    assert all(abs(count - total * (share / sum(shares))) <= 1 for count, share in zip(counts, shares, strict=True))


@given(st.sampled_from(SearchAlgorithm), st.integers(1, 9), st.randoms(use_true_random=True))
def test_every_policy_stops_within_its_budget_whatever_it_is_told(algorithm, budget, dice):
    table, depths = Table(algorithm, threshold=0.5, budget=budget, max_steps=4), []
    while running := table.ask():
        branch = dice.choice(running)
        assert isinstance(branch.draw, Draw) and not any(n.is_wrong or n.is_final for n in branch.start.path)
        scores = dice.choices([0, 0.3, 0.6, 0.9, 1, None], k=1 if branch.draw.is_one_step else dice.randint(1, 3))
        table.tell(branch, *scores, answer=dice.choice(["1", "2", None, None]))
        depths.append(branch.start.depth if algorithm in ("beam", "rebase", "backtracking") else 0)
        assert depths.count(depths[-1]) <= budget and branch.start.depth < 4
    assert table.policy.choose(table.tree.ended) in table.tree.ended
