//! Parallel work whose results are consumed on the calling thread.

use std::sync::mpsc::sync_channel;

/// Runs `work` on several of `jobs` at once, and hands each job and its result to `sink` in order,
/// until the sink fails. Unlike [`pipeline`](crate::pipeline), the sink stays on the calling
/// thread, so it may hold something that is not `Send`, such as a locked standard output.
pub fn map_ordered<J: Sync, T: Send, E>(
    jobs: &[J],
    work: impl Fn(&J) -> T + Sync,
    mut sink: impl FnMut(&J, T) -> Result<(), E>,
) -> Result<(), E> {
    /// The sink is serial, so more workers than this only wait.
    const MAX_WORKERS: usize = 16;
    /// Results that one worker may have waiting.
    const BACKLOG: usize = 2;
    let workers = crate::pool::threads().min(MAX_WORKERS).min(jobs.len());
    if workers < 2 {
        return jobs.iter().try_for_each(|job| sink(job, work(job)));
    }
    let work = &work;
    std::thread::scope(|scope| {
        let mut receivers = Vec::new();
        for first in 0..workers {
            let (sender, receiver) = sync_channel(BACKLOG);
            let own_jobs = jobs[first..].iter().step_by(workers);
            // If the system refuses the thread, its channel closes and the loop below does its jobs.
            let _ = std::thread::Builder::new().spawn_scoped(scope, move || {
                for job in own_jobs {
                    if sender.send(work(job)).is_err() {
                        break;
                    }
                }
            });
            receivers.push(receiver);
        }
        for (job, receiver) in jobs.iter().zip(receivers.iter().cycle()) {
            let result = receiver.recv().unwrap_or_else(|_| work(job));
            sink(job, result)?;
        }
        Ok(())
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn results_arrive_in_order_until_the_sink_fails() {
        let jobs: Vec<u32> = (0..1000).collect();
        let mut seen = Vec::new();
        let sink = |&job: &u32, double| {
            seen.push(double);
            if job == 500 { Err("enough") } else { Ok(()) }
        };
        let result = super::map_ordered(&jobs, |job| 2 * job, sink);
        assert_eq!(result, Err("enough"));
        assert_eq!(seen, (0..=1000).step_by(2).collect::<Vec<_>>());
    }
}
