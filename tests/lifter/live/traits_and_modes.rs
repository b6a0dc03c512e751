// Steps that need a trait's type arguments, name a type that vstd re-exports, or follow a tracked result.
use vstd::prelude::*;
use vstd::resource::algebra::ResourceAlgebra;
use vstd::resource::exclusive::ExclusiveRA;

verus! {

pub trait Scaled<Unit>: Sized {
    spec fn doubled(self) -> int;
}

pub struct Length { pub inches: int }

impl Scaled<u8> for Length {
    open spec fn doubled(self) -> int { 2 * self.inches }
}

pub open spec fn quadrupled<Unit, S: Scaled<Unit>>(value: S) -> int {
    2 * value.doubled()
}

proof fn by_the_trait(length: Length)
    ensures
        quadrupled::<u8, Length>(length) == 4 * length.inches,
{
}

proof fn never_shared(one: ExclusiveRA<u8>, other: ExclusiveRA<u8>)
    ensures
        !ExclusiveRA::op(one, other).valid(),
{
}

pub tracked struct Token { pub ghost marks: Seq<int> }

proof fn marked(tracked token: Token) -> (tracked result: Token)
    requires
        token.marks.len() > 0,
    ensures
        result.marks[0] == token.marks[0],
{
    with_mark(token)
}

proof fn with_mark(tracked token: Token) -> (tracked result: Token)
    ensures
        result.marks == token.marks.push(1).push(2),
{
    Token { marks: token.marks.push(1).push(2) }
}

proof fn renewed() -> (tracked result: Token)
    ensures
        result.marks.len() > 1,
{
    any_two()
}

#[verifier::external_body]
proof fn any_two() -> (tracked result: Token)
    ensures
        result.marks.len() > 0,
        result.marks == result.marks.drop_last().drop_last().push(1).push(2),
{
    unimplemented!()
}

}

fn main() {}
