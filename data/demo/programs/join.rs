use vstd::prelude::*;

verus! {

/// Copies `tail` to the end of `line`.
fn join(line: &mut Vec<u8>, tail: &Vec<u8>)
    ensures
        final(line)@ =~= old(line)@ + tail@,
{
    let ghost head = line@;
    let mut i: usize = 0;
    while i < tail.len()
        invariant
            i <= tail.len(),
            line@ =~= head + tail@.subrange(0, i as int),
        decreases tail.len() - i,
    {
        line.push(tail[i]);
        i += 1;
    }
}

} // verus!

fn main() {}
