use vstd::prelude::*;

verus! {

fn pairs(xs: &Vec<u8>)
    requires
        xs.len() > 3,
        forall|k: int| 0 <= k < xs.len() ==> xs[k] < 100,
{
    let mut v0: Vec<u8> = Vec::new();
    v0.push(0);
    v0.push(1);
    assert(v0[0] < v0[1]);
    let mut v1: Vec<u8> = Vec::new();
    v1.push(1);
    v1.push(2);
    assert(v1[0] < v1[1]);
    let mut v2: Vec<u8> = Vec::new();
    v2.push(2);
    v2.push(3);
    assert(v2[0] < v2[1]);
    let mut v3: Vec<u8> = Vec::new();
    v3.push(3);
    v3.push(4);
    assert(v3[0] < v3[1]);
    let mut v4: Vec<u8> = Vec::new();
    v4.push(4);
    v4.push(5);
    assert(v4[0] < v4[1]);
    let mut v5: Vec<u8> = Vec::new();
    v5.push(5);
    v5.push(6);
    assert(v5[0] < v5[1]);
    let mut v6: Vec<u8> = Vec::new();
    v6.push(6);
    v6.push(7);
    assert(v6[0] < v6[1]);
    let mut v7: Vec<u8> = Vec::new();
    v7.push(7);
    v7.push(8);
    assert(v7[0] < v7[1]);
    let far = xs[3] + v0[1];
}

} // verus!

fn main() {}
