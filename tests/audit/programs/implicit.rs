// Unchecked implementations that run though no function calls them.
use vstd::prelude::*;
verus! {
pub struct Guard { pub n: u8 }
impl Drop for Guard {
    #[verifier::external_body]
    fn drop(&mut self) opens_invariants none no_unwind { println!("dropped"); }
}
pub struct Holder { pub guard: Option<Guard> }
#[verifier::external_body]
pub struct Opaque { guard: Guard }

pub struct Item { pub n: u8 }
impl Clone for Item {
    #[verifier::external_body]
    fn clone(&self) -> Self { println!("cloned"); Item { n: self.n } }
}

pub struct Checked { pub n: u8 }
impl Drop for Checked {
    fn drop(&mut self) opens_invariants none no_unwind {}
}

pub struct Unseen { pub n: u8 }
#[verifier::external]
impl Clone for Unseen {
    fn clone(&self) -> Self { println!("cloned"); Unseen { n: self.n } }
}

fn drops(a: u8) -> (r: u8) ensures r == a { let g = Guard { n: a }; g.n }

fn calls_one_that_drops() -> (r: u8) ensures r == 1 { drops(1) }

fn drops_a_field(h: Holder, a: u8) -> (r: u8) ensures r == a { a }

fn drops_a_hidden_field(o: Opaque, a: u8) -> (r: u8) ensures r == a { a }

fn drops_what_is_checked(a: u8) -> (r: u8) ensures r == a { let c = Checked { n: a }; c.n }

fn clones_a_vector(v: &Vec<Item>, a: u8) -> (r: u8) ensures r == a { let c = v.clone(); a }

fn copy<T: Clone>(t: &T) -> T { t.clone() }

fn clones_in_generic_code(item: &Item, a: u8) -> (r: u8) ensures r == a { let c = copy(item); a }

fn clones_what_verus_ignores(v: &Vec<Unseen>, a: u8) -> (r: u8) ensures r == a { let c = v.clone(); a }

fn only_stores(a: u8) -> (r: u8) ensures r == a { let mut v = Vec::new(); v.push(Item { n: a }); a }

proof fn only_speaks_of_it(g: Guard) ensures g.n >= 0 {}
}
fn main() {}
