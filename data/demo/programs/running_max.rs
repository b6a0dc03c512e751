use vstd::prelude::*;

verus! {

/// The highest reading so far, at each position.
fn running_max(readings: &Vec<u32>) -> (peaks: Vec<u32>)
    ensures
        peaks.len() == readings.len(),
        forall|k: int| 0 <= k < peaks.len() ==> readings[k] <= peaks[k],
{
    let mut peaks: Vec<u32> = Vec::new();
    let mut highest: u32 = 0;
    let mut i: usize = 0;
    while i < readings.len()
        invariant
            i <= readings.len(),
            peaks.len() == i,
            forall|k: int| 0 <= k < i ==> readings[k] <= peaks[k],
        decreases readings.len() - i,
    {
        if readings[i] > highest {
            highest = readings[i];
        }
        peaks.push(highest);
        i += 1;
    }
    peaks
}

} // verus!

fn main() {}
