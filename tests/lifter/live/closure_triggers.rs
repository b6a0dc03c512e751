// A quantifier whose trigger calls a closure that has no name.
use vstd::prelude::*;

verus! {

pub struct Rule { pub test: spec_fn(int) -> bool }

pub open spec fn holds(rule: Rule, x: int) -> bool { (rule.test)(x) }

pub uninterp spec fn relaxed(rule: Rule) -> Rule;

pub open spec fn every(rules: spec_fn(int) -> Rule) -> Rule {
    Rule { test: |x: int| forall|n: int| #[trigger] holds(rules(n), x) }
}

proof fn carried_over(rules: spec_fn(int) -> Rule, x: int, y: int)
    requires
        forall|n: int| holds(relaxed(rules(n)), x) ==> #[trigger] holds(relaxed(rules(n)), y),
{
    let all = every(|n: int| relaxed(rules(n)));
    if holds(all, x) {
        assert(holds(all, y));
    }
}

}

fn main() {}
