use vstd::prelude::*;
verus! {
proof fn on_one_line(x: int) {
    assume(x > 0);
}

proof fn on_three_lines(x: int) {
    assume(
        x > 1
    );
}

#[verifier::external_body]
fn price() -> (r: u8)
    ensures r > 0,
{
    1
}
}
