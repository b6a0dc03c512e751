// Values that Z3 and Rust give different types.
use vstd::prelude::*;

verus! {

pub struct Key { pub id: u64 }

pub enum Request { Put { key: Key, size: u8 }, Get { key: Key }, Stop }

fn borrowed_by_a_pattern(request: &Request, Ghost(seen): Ghost<Seq<Key>>) {
    match request {
        Request::Put { key, size } => {
            let ghost more = seen.push(*key).push(*key);
            assert(more[seen.len() as int].id == key.id);
        }
        Request::Get { key } => {
            assert(seen.push(request->Get_key).push(request->Get_key).len() > 1);
        }
        Request::Stop => {}
    }
}

pub trait Coded: Sized {
    spec fn code(&self) -> Seq<u8>;

    fn read(data: &Vec<u8>) -> (found: Option<(Self, usize)>)
        ensures
            match found {
                Some((value, size)) => size <= data.len() && data@.subrange(0, size as int) == value.code(),
                None => true,
            };
}

impl Coded for u64 {
    uninterp spec fn code(&self) -> Seq<u8>;

    fn read(data: &Vec<u8>) -> Option<(u64, usize)> { None }
}

impl Coded for usize {
    open spec fn code(&self) -> Seq<u8> { (*self as u64).code() }

    fn read(data: &Vec<u8>) -> Option<(usize, usize)> {
        let (wide, size) = match u64::read(data) { None => { return None; } Some(pair) => pair };
        if wide <= usize::MAX as u64 {
            let narrow = wide as usize;
            Some((narrow, size))
        } else {
            None
        }
    }
}

fn built_in_branches<T: Coded>(data: &Vec<u8>, is_there: bool) -> (found: Option<T>) {
    let item = if is_there {
        match T::read(data) { None => { return None; } Some((value, _)) => Some(value) }
    } else {
        None
    };
    assert(tagged(item).len() >= 1);
    item
}

spec fn tagged<T: Coded>(item: Option<T>) -> Seq<u8> {
    match item {
        None => seq![0],
        Some(value) => seq![1] + value.code(),
    }
}

spec fn contents(bytes: Option<Vec<u8>>) -> Option<Seq<u8>> {
    match bytes { Some(v) => Some(v@), None => None }
}

#[verifier::external_body]
fn copy(bytes: &Option<Vec<u8>>) -> (twin: Option<Vec<u8>>)
    ensures
        match bytes { Some(v) => twin is Some && twin->0@ == v@, None => twin is None },
{
    None
}

enum Letter { Asks(Option<Vec<u8>>), Tells(Option<Vec<u8>>), Blank }

spec fn body(letter: Letter) -> Option<Seq<u8>> {
    match letter { Letter::Asks(v) => contents(v), Letter::Tells(v) => contents(v), Letter::Blank => None }
}

fn copied(letter: &Letter) -> (twin: Letter)
    ensures
        body(twin) == body(*letter),
{
    match letter {
        Letter::Asks(v) => Letter::Asks(copy(v)),
        Letter::Tells(v) => Letter::Tells(copy(v)),
        Letter::Blank => Letter::Blank,
    }
}

}

fn main() {}
