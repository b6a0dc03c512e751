// Added to the root of a program whose functions the audit runs. Verus's own pass has the `cfg`, and skips it.
#[cfg(not(verus_keep_ghost_body))]
pub(crate) mod vcot_runner {
    use std::io::Write;
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    const DEEPEST: usize = 2 << 20;
    static STEPS_LEFT: AtomicUsize = AtomicUsize::new(usize::MAX);
    static STACK_BASE: AtomicUsize = AtomicUsize::new(0);

    struct Endless;

    /// Every loop and every function starts with this.
    pub(crate) fn step() {
        let here = 0u8;
        let depth = STACK_BASE.load(Relaxed).wrapping_sub(&here as *const u8 as usize);
        if STEPS_LEFT.fetch_sub(1, Relaxed) == 0 || (DEEPEST..2 * DEEPEST).contains(&depth) {
            std::panic::resume_unwind(Box::new(Endless));
        }
    }

    /// Writes a line `[function, body, input]` before a call, and the same with its end after it.
    /// Body 0 is the function's own. Returns the steps that it took if it returned, or else whether it ran out.
    fn attempt(key: [usize; 3], steps: usize, call: fn(usize, usize) -> String) -> Result<usize, bool> {
        let name = format!("{},{},{}", key[0], key[1], key[2]);
        if std::env::var("VCOT_CRASHED").unwrap().contains(&format!("[{name}]")) {
            return Err(false);
        }
        let mut file = std::fs::OpenOptions::new().append(true).create(true).open("results.jsonl").unwrap();
        file.write_all(format!("[{name}]\n").as_bytes()).unwrap();
        STACK_BASE.store(&key as *const _ as usize, Relaxed);
        STEPS_LEFT.store(steps, Relaxed);
        let (end, outcome) = match std::panic::catch_unwind(|| call(key[1], key[2])) {
            Ok(json) if json.len() < 1 << 14 => (json, Ok(steps.saturating_sub(STEPS_LEFT.load(Relaxed)))),
            Err(cause) if cause.is::<Endless>() => ("\"endless\"".to_string(), Err(true)),
            _ => ("null".to_string(), Err(false)),
        };
        file.write_all(format!("[{name},{end}]\n").as_bytes()).unwrap();
        outcome
    }

    pub(crate) fn run(function: usize, mutants: &[usize], inputs: usize, steps: usize, call: fn(usize, usize) -> String) {
        std::panic::set_hook(Box::new(|_| ()));
        let (mut quick, mut endless) = (Vec::new(), 0);
        for input in 0..inputs {
            match attempt([function, 0, input], steps >> (endless / 3 * 5).min(10), call) {
                Ok(taken) if taken < steps / 100 => quick.push((input, taken)),
                Err(true) => endless += 1,
                _ => (),
            }
        }
        for &body in mutants {
            for &(input, taken) in &quick {
                if attempt([function, body, input], 20 * taken + 1000, call).is_err() {
                    break;
                }
            }
        }
    }
}
