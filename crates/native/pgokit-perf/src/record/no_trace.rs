//! Stands in for the tracer where there is no interpreter for the processor.

use std::time::Duration;

use crate::Branch;

pub(super) enum Tracer {}

impl Tracer {
    pub(super) fn new() -> Option<Self> {
        None
    }

    pub(super) fn forget(&mut self, _: u32) {
        match *self {}
    }

    pub(super) fn trace(&mut self, _: &[(u32, u32)], _: Duration) -> Vec<(u32, Vec<Branch>)> {
        match *self {}
    }
}
