import gc

from lift.audit.case import Case, Subject
from lift.audit.examine import examine
from lift.verus.runs import load_run


def test_a_worker_lets_go_of_the_programs_that_it_has_audited(audit_runs):
    run = load_run(audit_runs / "subtle")
    for _ in range(4):
        examine(Subject(run.program, run), with_verus=False, only=["loose-specification"])
    gc.collect()
    assert sum(type(each) is Case and each.run is run for each in gc.get_objects()) <= 2
