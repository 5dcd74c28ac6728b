//! What `probes/forte` is asked to run, and how that is spelled on its command line. The probe
//! compiles this file too.

use std::time::Duration;

use super::{
    paced::{Paced, Pattern},
    work::{Cost, Loop},
};

/// One form of one row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Job {
    Loop(Shape, Sharing, Loop),
    /// A task for each chunk.
    Spawns(Loop),
    Fibonacci(u32),
    /// A frame of this width, with a spawn for each task.
    FrameBySpawns(usize),
    /// A frame of this width, with a loop for each layer.
    FrameByLayers(usize),
    /// Frames of flat loops, with pauses between them.
    Paced(Sharing, Paced),
}

/// How a loop is called.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Shape {
    Flat,
    /// From each item of an outer loop of this length.
    Nested(usize),
    FourCallers,
}

/// When forte offers a loop's pieces to other threads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Sharing {
    /// At its next heartbeat, which is its default.
    Heartbeat,
    /// As the first piece starts.
    AtOnce,
}

impl Job {
    /// A number for each variant, followed by its fields.
    pub(super) fn encode(self) -> Vec<usize> {
        match self {
            Self::Loop(shape, sharing, work) => {
                let [shape, outer] = match shape {
                    Shape::Flat => [0, 0],
                    Shape::Nested(outer) => [1, outer],
                    Shape::FourCallers => [2, 0],
                };
                let head = [0, shape, outer, usize::from(sharing == Sharing::AtOnce)];
                [&head[..], &encode_loop(work)].concat()
            }
            Self::Spawns(work) => [&[1][..], &encode_loop(work)].concat(),
            Self::Fibonacci(n) => vec![2, n as usize],
            Self::FrameBySpawns(width) => vec![3, width],
            Self::FrameByLayers(width) => vec![4, width],
            Self::Paced(sharing, paced) => {
                let sharing = usize::from(sharing == Sharing::AtOnce);
                vec![
                    5,
                    sharing,
                    paced.pattern as usize,
                    paced.scale,
                    paced.pieces,
                ]
            }
        }
    }

    #[allow(dead_code, reason = "the probe decodes")]
    pub(super) fn decode(numbers: &[usize]) -> Option<Self> {
        Some(match *numbers {
            [0, shape, outer, sharing, ref work @ ..] => {
                let shape = *[Shape::Flat, Shape::Nested(outer), Shape::FourCallers].get(shape)?;
                let sharing = *[Sharing::Heartbeat, Sharing::AtOnce].get(sharing)?;
                Self::Loop(shape, sharing, decode_loop(work)?)
            }
            [1, ref work @ ..] => Self::Spawns(decode_loop(work)?),
            [2, n] => Self::Fibonacci(n.try_into().ok()?),
            [3, width] => Self::FrameBySpawns(width),
            [4, width] => Self::FrameByLayers(width),
            [5, sharing, pattern, scale, pieces] => {
                let sharing = *[Sharing::Heartbeat, Sharing::AtOnce].get(sharing)?;
                let pattern = *Pattern::ALL.get(pattern)?;
                Self::Paced(
                    sharing,
                    Paced {
                        pattern,
                        scale,
                        pieces,
                    },
                )
            }
            _ => return None,
        })
    }
}

fn encode_loop(work: Loop) -> [usize; 6] {
    let (kind, rounds) = match work.cost {
        Cost::Light => (0, 0),
        Cost::Compute(rounds) => (1, rounds),
        Cost::MiddleClump(rounds) => (2, rounds),
        Cost::PerChunk(rounds) => (3, rounds),
        Cost::Even(rounds) => (4, rounds),
        Cost::Triangular(rounds) => (5, rounds),
        Cost::FrontClump(rounds) => (6, rounds),
    };
    let pause = work.pause.map_or(0, |pause| pause.as_micros() as usize);
    [work.len, work.grain, work.piece, kind, rounds, pause]
}

fn decode_loop(numbers: &[usize]) -> Option<Loop> {
    let [len, grain, piece, kind, rounds, pause] = numbers.try_into().ok()?;
    let kinds = [
        |_| Cost::Light,
        Cost::Compute,
        Cost::MiddleClump,
        Cost::PerChunk,
        Cost::Even,
        Cost::Triangular,
        Cost::FrontClump,
    ];
    let cost = kinds.get(kind)?(rounds);
    let pause = (pause > 0).then(|| Duration::from_micros(pause as u64));
    Some(Loop {
        len,
        grain,
        piece,
        cost,
        pause,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The sides' answers show a wrong workload, but not a wrong piece, pause or sharing.
    #[test]
    fn a_job_arrives_as_it_was_sent() {
        let work = Loop {
            piece: 64,
            pause: Some(Duration::from_millis(2)),
            ..Loop::short(1)
        };
        for job in [
            Job::Loop(Shape::Nested(5), Sharing::AtOnce, work),
            Job::Loop(Shape::FourCallers, Sharing::Heartbeat, Loop::short(2)),
            Job::Spawns(work),
            Job::Fibonacci(9),
            Job::FrameBySpawns(3),
            Job::FrameByLayers(3),
        ] {
            assert_eq!(Job::decode(&job.encode()), Some(job));
        }
        for pattern in Pattern::ALL {
            let paced = Paced {
                pattern,
                scale: 2,
                pieces: 16,
            };
            let job = Job::Paced(Sharing::AtOnce, paced);
            assert_eq!(Job::decode(&job.encode()), Some(job));
        }
        assert_eq!(Job::decode(&[0, 9]), None);
    }
}
