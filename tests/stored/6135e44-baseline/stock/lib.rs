use vstd::prelude::*;
verus! {
proof fn elsewhere(x: int) {
    assume(x < 0);
}
}
