from itertools import permutations

import pytest

from lift.verus.encoding.accessor_order import with_sorted_accessors


def log(fields, ending):
    entries = (f"\n;; Function-Axioms p::E::arrow_{f}\n(assert\n (= p!E.arrow_{f}.? 0)\n)\n" for f in fields)
    return "(declare-sort Poly 0)\n" + "".join(entries) + ending


@pytest.mark.parametrize("ending", ["", "(get-info :version)\n", "\n;; Function-Def p::f\n(push)\n"])
def test_any_order_gives_the_sorted_one_whatever_follows(ending):
    assert {with_sorted_accessors(log(order, ending)) for order in permutations("abc")} == {
        log("abc", ending)
    }
