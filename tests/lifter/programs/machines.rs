use verus_state_machines_macros::{state_machine, tokenized_state_machine};
use vstd::prelude::*;

verus! {

state_machine! {
    Log {
        fields {
            pub entries: Seq<int>,
            pub floor: int,
        }

        init! {
            empty(floor: int) {
                init entries = Seq::empty();
                init floor = floor;
            }
        }

        transition! {
            append(x: int) {
                require x >= pre.floor;
                update entries = pre.entries.push(x);
            }
        }

        #[invariant]
        pub fn is_above_floor(&self) -> bool {
            forall|k: int| 0 <= k < self.entries.len() ==> self.entries[k] >= self.floor
        }

        #[inductive(empty)]
        fn empty_inductive(post: Self, floor: int) {}

        #[inductive(append)]
        fn append_inductive(pre: Self, post: Self, x: int) {
            assert(post.floor == pre.floor);
        }
    }
}

} // verus!

tokenized_state_machine! {
    #[verifier::reject_recursive_types(T)]
    Tickets<T> {
        fields {
            #[sharding(variable)]
            pub next: nat,
            #[sharding(map)]
            pub issued: Map<nat, T>,
        }

        init! {
            start() {
                init next = 0;
                init issued = Map::empty();
            }
        }

        transition! {
            issue(holder: T) {
                update next = pre.next + 1;
                add issued += [pre.next => holder];
            }
        }

        #[invariant]
        pub fn all_are_earlier(&self) -> bool {
            forall|n: nat| self.issued.contains_key(n) ==> n < self.next
        }

        #[inductive(start)]
        fn start_inductive(post: Self) {}

        #[inductive(issue)]
        fn issue_inductive(pre: Self, post: Self, holder: T) {}
    }
}

fn main() {}
