//! What `.ci/web` runs under Node and in Chromium. A check that fails panics, which JavaScript sees as an exception.

#[cfg(feature = "threads")]
pub mod threads;

use rayon::prelude::*;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    fn log_error(message: &str);
}

/// On this target, std prints no panic's message.
#[wasm_bindgen(start)]
fn show_panics() {
    std::panic::set_hook(Box::new(|panic| log_error(&panic.to_string())));
}

/// Checks that both libraries have this many `threads`, and returns the report of `crossplay`.
#[wasm_bindgen]
pub fn report(threads: usize, theirs: &str) -> String {
    assert_eq!(scheduler::thread_count(), threads);
    assert_eq!(rayon::current_num_threads(), threads);
    let ours = |len| scheduler::parallel_reduce(|it| it.len(), |a, b| a + b, 0..len).unwrap();
    assert_eq!((1..101).into_par_iter().map(ours).sum::<usize>(), 5050);
    // The store has locks of std's, which a page's main thread must not wait for.
    crossplay::scheduler_report() + &rayon::scope(|_| crossplay::game_report(theirs))
}
