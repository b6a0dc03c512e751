// Functions that macros write.
use vstd::prelude::*;

macro_rules! appenders {
    ($($name:ident: $t:ty),*) => {
        verus! {
        $(
        fn $name(v: &mut Vec<$t>, item: $t)
            ensures
                final(v)@.last() == item,
        {
            v.push(item);
        }
        )*
        }
    };
}

appenders!(append_byte: u8, append_flag: bool);

verus! {
trait Filled: Sized {
    fn filled(self, count: usize) -> (out: Vec<Self>)
        ensures
            out.len() == count;
}
}

macro_rules! fillers {
    ($($t:ty),*) => {
        verus! {
        $(
        impl Filled for $t {
            fn filled(self, count: usize) -> (out: Vec<Self>) {
                let mut out: Vec<$t> = Vec::new();
                while out.len() < count
                    invariant
                        out.len() <= count,
                        forall|k: int| 0 <= k < out.len() ==> out[k] == self,
                    decreases count - out.len(),
                {
                    out.push(self);
                }
                out
            }
        }
        )*
        }
    };
}

fillers!(u16, bool, char);

macro_rules! ends_with {
    ($name:ident, $t:ty, $value:expr) => {
        verus! {
        fn $name(v: &mut Vec<$t>)
            ensures
                final(v)@.last() == $value,
        {
            v.push($value);
        }
        }
    };
}

ends_with!(end_in_one, u8, 1);
ends_with!(end_in_two, u8, 2);

macro_rules! named_by_the_caller {
    ($list:ident) => {
        verus! {
        fn append_zero($list: &mut Vec<u8>)
            ensures
                final($list)@.last() == 0,
        {
            $list.push(0);
        }
        }
    };
}

named_by_the_caller!(list);

fn main() {}
