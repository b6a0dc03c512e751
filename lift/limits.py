"""The stated limits. Those on the size of an input are well above what VeruSAGE-Bench needs."""

from lift.errors import LimitError

MIB = 1 << 20

SOURCE_BYTES = 16 * MIB
"""One source file."""

SOURCE_NESTING = 100
"""Brackets inside each other in a source file."""

LOG_BYTES = 512 * MIB
"""One SMT, AIR or SST log."""

CHAINS_BYTES = 1024 * MIB
"""The stored chains of one program, with its SMT logs, once unpacked."""

CACHE_MB = 10_000
"""The results in the cache, unless `$VCOT_CACHE_MB` says otherwise."""

CARGO_BUILDS = 8
"""The build folders that are kept for one release of Verus."""

DISK_ROOM_BYTES = 16 * MIB
"""If a disk cannot take this much more once Verus has broken down, the fault is the machine's."""

RECIPE_BYTES = 1 * MIB
"""One recipe."""

SOLVER_RLIMIT = 60_000_000
"""Z3's resource count for the proof of one obligation: twice what Verus allows a whole query."""

FIRST_TRY_RLIMIT = SOLVER_RLIMIT // 20
"""A search that takes longer is mostly lost, and does better to start again on a smaller query."""

RETRY_RLIMIT = SOLVER_RLIMIT // 4
"""Each further search for that proof."""

RETRY_SEEDS = (1, 2, 3)
"""The seeds of the last searches."""

QUESTION_RLIMIT = 3_000_000
"""Z3's resource count for one question about a leap, a removed step or a contract.

It is a tenth of what Verus allows a query: what one fact cannot give quickly is not obvious to a reader.
"""

FALSEHOOD_RLIMIT = 200_000
"""Z3's resource count for one question whether an answer's assumptions contradict each other."""

PROVES_FALSE_RLIMIT = 200_000_000
"""The sum of the resource limits of all the audit's questions whether one query derives `false`."""

LEAP_RLIMIT = 60_000_000
"""Z3's resource count for finding the leaps of one lifted query."""

PROMPT_CHARACTERS = 32_000
"""The default limit on the prompt of a task, other than a `whole` one."""

LARGE_PROGRAM_CHARACTERS = 20_000
"""Past this, tasks are cut by function, and the check of whether they need an answer has the next limits."""

MASK_RUNS = 3
"""The tasks of a large program whose empty answer is put to Verus."""

MASK_RLIMIT = 20_000_000
"""Z3's resource count for the steps, and for the leaps, of one query of a large program."""

GLANCE_RLIMIT = 50_000
"""Z3's resource count for the first try at an obligation, which has no fact switched on."""

ONE_FACT_RLIMIT = 300_000
"""What the search for one fact that gives an obligation may take, beyond the count of its proof from all.

Past it, the obligation counts as a leap of the program as written.
"""

SORTED_HYPOTHESES = 320
"""An obligation that has more is sorted with a slice of them, if that proves it.

If no one fact gives it there, it counts as a leap of the program as written.
"""

LONG_QUERY_HYPOTHESES = 80
"""An obligation that has more is first proved from a slice of them."""

SLICE_SIZE = 40
"""The hypotheses near the goal that a slice has, besides those which Z3 is known to use."""

SLICE_RLIMIT = SOLVER_RLIMIT // 60
"""Z3's resource count for the proof from one such slice. Past it, the whole query is used."""

PROOF_USES = 20_000
"""The instances and witnesses that are read off one proof."""

CHAIN_MOVES = 300
"""The rules applied for one obligation."""

CHAIN_DEPTH = 8
"""Cases and `assert forall`s inside each other."""

CASE_CANDIDATES = 40
"""The conditions of a proof that are tried for one case split."""

BRANCH_PLACES = 12
"""The branches ahead of an obligation in which its goal is tried, if steps after them leave a leap."""

ITERATOR_CANDIDATES = 24
"""The integers in scope that are tried as the value of a `for` loop's hidden counter."""

ENTAILMENT_RLIMIT = 2_000_000
"""Z3's resource count for one question while steps are put in order. Past it, the answer is no."""

CHAIN_CHECKS = 20_000
"""The entailments asked of Z3 while the steps of one obligation are put in order."""

CHAIN_RLIMIT = 100_000_000
"""Z3's resource count for those entailments. Past it a chain ends, and keeps the steps that it has."""

TERM_CHARACTERS = 2_000
"""One term of a step, before its repeated parts get names. Nobody reads a longer one."""

TERM_DEPTH = 60
"""Calls and operators inside each other in one term of a step. It keeps a step within `SOURCE_NESTING`."""

TERM_PARENTHESES = 4
"""Parentheses that open one after another in a step."""

QUERY_LINES = 50
"""The steps of a function or a loop with fewer lines. Past it, only those that remove a leap stay."""

FILE_LINES = 300
"""The steps of a file with fewer lines. Past it, the same goes for its longest queries."""

LONG_FILE_LINES = 500
"""A file that is longer never more than doubles. If need be, its longest chains are left out."""

CERTIFICATE_RLIMIT = 10_000_000
"""Z3's resource count for the checker's question about one step."""

EXPORT_DEPTH = 4
"""How far into nested datatypes the equations of an exported certificate go."""

EXPORT_HEIGHTS = 12
"""The values between which an exported certificate states the laws of the order on heights."""

VERUS_RLIMIT = 30_000_000
"""What Verus allows one query, unless its function asks for more."""

NEAR_LIMIT_PERCENT = 5
"""The share of its resource limit from which a lifted function is tried under other seeds."""

TRIAL_SEEDS = (1, 2, 3)
"""Those seeds."""

TRIM_COST_FLOOR = 1_000_000
"""The resource count up to which trimming may make any function slower. Above it, see `cost_ceiling`."""

TRIM_GOAL_RLIMIT = 300_000
"""What a goal may take without a part of its proof, on top of twice what it took with all."""

TRIM_QUERY_RLIMIT = 32_000_000
"""What the search may take for the parts that whole queries lack, although each goal passes alone."""

TRIM_PASSES = 4
"""Passes over the parts of one function, each of which tries every part that is left."""

TRIM_TRIES = 5
"""Proposals for one function that Verus may reject before the function is left as it is."""

TRIM_ROUNDS = 6
"""Rounds of proposals that Verus confirms. Trimming ends with the first that removes nothing."""

FRAGILE_PERCENT = 50
"""The share of its resource limit from which a query that passes still counts as fragile."""

MENDED_PERCENT = 40
"""The share of its resource limit within which a choice of steps must bring a query."""

WEAK_GOAL_PERCENT = 5
"""The share of its query's resource limit from which a goal is among the first to get steps."""

CHEAP_TRIES = 3
"""How often a choice of steps must pass each trial, in a function that costs less than `TRIM_GOAL_RLIMIT`."""

MENDING_RLIMIT = 600_000_000
"""What the search for the fewest steps may take, for one function and one remedy."""

LAW_CALLS = 150
"""The calls of vstd's lemmas among which a proof is sought for one `by (nonlinear_arith)` that fails."""

SINGLE_STEPS = 40
"""The steps that are each tried alone on a fragile function that does not pass with all."""

GOAL_DEPTH = 24
"""How many connectives, quantifiers and definitions deep `explain` follows the part of a goal that fails."""

HYPOTHESES_SHOWN = 8
"""The hypotheses that it shows for such a part."""

WITHDRAWAL_ROUNDS = 4
"""Runs of Verus after which single steps are withdrawn. As many again then withdraw whole functions."""

HOLE_MATCHES = 20_000
"""The ways that are tried to match the markers of a published task with its reference."""

JUNK_RUNS = 5
"""The tries at compiling a task's junk answer. Each leaves out the lines that the last one failed on.

Two more then do without its assertions, and without its invariants.
"""

AUDIT_SUBSETS = 64
"""The smaller sets that are tried, once a conflict has no clause to spare."""

AUDIT_INSTANCES = 32
"""The instances of one axiom among which a contradiction is looked for."""

AUDIT_CANDIDATES = 48
"""The idle results that are tried against one specification."""

AUDIT_FUEL = 6
"""How often a recursive spec function is unfolded on a small input."""

SAMPLE_RLIMIT = 500_000
"""Z3's resource count for one question about a small input."""

TRIAL_INPUTS = 32
"""The inputs that one function is tried on."""

TRIAL_MUTANTS = 12
"""The mutants of its body that are run on those."""

TRIAL_STEPS = 120_000
"""The calls and instances of quantifiers that are worked out for all of that."""

TRIAL_QUESTIONS = 24
"""The questions to Z3 about what cannot be worked out."""

EVALUATION_STEPS = 10_000
"""The calls and instances of quantifiers for one clause on one input."""

EVALUATION_DEPTH = 400
"""How deep spec functions may call each other in it."""

EVALUATION_RANGE = 1_024
"""The most values on which a quantifier is tried in full, and the longest sequence that is built."""

EVALUATION_BITS = 4_096
"""The size of a product or a shifted number."""

RUN_STEPS = 5_000_000
"""The calls and turns of loops after which a running function is stopped."""

RUN_SECONDS = 10
"""The run of a program's functions on small inputs."""

RUN_MEMORY_MB = 1_024
"""The resident memory for that run."""

CALL_SECONDS = 1
"""CPU time for a reference's calls on small inputs. One that takes longer is not asked of an answer."""

CALL_MEMORY_MB = 128
"""The resident memory for those calls."""

CALL_MARGIN = 8
"""How many times that time and that memory an answer gets."""

CALL_WALL_SECONDS = 300
"""Wall time for such calls. Past it the fault is the machine's."""

SOLVER_SECONDS = 120
"""One answer of Z3. The resource count normally stops it long before."""

SOLVER_MEMORY_MB = 1536
"""One Z3 process."""

SOLVER_OUTPUT_BYTES = 128 * MIB
"""One proof."""

VERUS_SECONDS = 900
"""One run of Verus on a program."""

VERUS_MEMORY_MB = 8192
"""The resident memory of each process of a run of Verus."""

ANSWER_BYTES = 4 * MIB
"""One answer to a task."""

ANSWERS_BYTES = 2048 * MIB
"""One file of answers."""

FEEDBACK_ITEMS = 20
"""The errors or leaps that the feedback on an answer lists."""

ANSWER_SECONDS = 300
"""One run of Verus on an answer."""

ANSWER_MEMORY_MB = 4096
"""The resident memory of each process of a run of Verus on an answer."""


def check(amount: int, limit: int, what: str, place: str, remedy: str = "") -> None:
    """Refuse an input whose `amount` of `what` (a plural, such as "bytes") is past `limit`."""
    if amount > limit:
        raise LimitError(f"{amount:,} {what} is past the limit of {limit:,}", place, remedy)
