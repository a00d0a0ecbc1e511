//! Showing what the loop is doing.

use std::sync::{Arc, Mutex, PoisonError};

use pgo_build::{Event, Observer};
use pgokit_cli::{Progress, Stopwatch, note};

/// A line for each step, and on a terminal a spinner with the time that the step has taken.
pub(crate) struct Status(Arc<Mutex<Current>>);

struct Current {
    clock: Stopwatch,
    step: Option<(String, Progress)>,
}

impl Current {
    fn end_step(&mut self) {
        if let Some((name, spinner)) = self.step.take() {
            drop(spinner);
            self.clock.lap(&name);
        }
    }
}

impl Status {
    pub(crate) fn new(clock: Stopwatch) -> Self {
        Self(Arc::new(Mutex::new(Current { clock, step: None })))
    }

    pub(crate) fn show(&self, event: Event<'_>) {
        let mut current = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match event {
            Event::Step(name) => {
                current.end_step();
                note(format_args!("{name}…"));
                current.step = Some((name.to_owned(), Progress::spinner()));
            }
            Event::Note(text) => {
                current.end_step();
                note(text);
            }
            Event::Timed(speed_up) => {
                if let Some((_, spinner)) = &current.step {
                    spinner.set_message(format!(
                        "{:.3}× ±{:.1}% after {} pairs",
                        speed_up.ratio,
                        100.0 * speed_up.margin(),
                        speed_up.pairs
                    ));
                }
            }
            _ => {}
        }
    }

    pub(crate) fn observer(&self) -> Observer {
        let status = Self(Arc::clone(&self.0));
        Observer::new(move |event| status.show(event))
    }

    /// Ends the last step.
    pub(crate) fn finish(&self) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .end_step();
    }
}
