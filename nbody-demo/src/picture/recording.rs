//! A run as an animated GIF of bounded size.

use std::io::{self, Write};

use gif::{Encoder, EncodingError, Frame, Repeat};
use nbody_demo::Simulation;

use super::{Film, Size, palette::Palette};

const SIZE: Size = Size {
    width: 640,
    height: 450,
};
const MAX_FRAMES: usize = 250;
/// A run that ends early has at least half as many frames as this, or one for every step.
const MAX_EARLY_FRAMES: usize = 64;
const MAX_BYTES: usize = 32 << 20;
/// How long a frame shows, in hundredths of a second.
const DELAY: u16 = 4;

/// Frames at even intervals, however many steps there turn out to be.
///
/// When there are too many, or they take too much memory, every second frame is dropped and the
/// interval doubles.
#[derive(Debug)]
struct Reel {
    /// Compressed. Frame `k` shows the bodies after `k * interval` steps.
    frames: Vec<Frame<'static>>,
    interval: u64,
    capacity: usize,
}

impl Reel {
    fn push(&mut self, frame: Frame<'static>) {
        self.frames.push(frame);
        let bytes: usize = self.frames.iter().map(|it| it.buffer.len()).sum();
        if self.frames.len() > self.capacity || bytes > MAX_BYTES {
            self.frames = self.frames.drain(..).step_by(2).collect();
            self.interval = self.interval.saturating_mul(2);
        }
    }
}

/// The frames of a run, whether it reaches its planned end or is interrupted.
#[derive(Debug)]
pub(crate) struct Recording {
    size: Size,
    film: Film,
    palette: Palette,
    /// The first reel is spaced for the planned end. While that has only a few frames, a second one
    /// holds closer ones. So the last is always the best.
    reels: Vec<Reel>,
    steps: u64,
}

impl Recording {
    /// Takes the first frame. Knowing the number of steps to come saves drawing frames in vain.
    pub(crate) fn new(simulation: &Simulation, planned_steps: Option<u64>) -> Self {
        Self::of_size(SIZE, simulation, planned_steps)
    }

    fn of_size(size: Size, simulation: &Simulation, planned_steps: Option<u64>) -> Self {
        let interval = planned_steps.map_or(1, |steps| steps.div_ceil(MAX_FRAMES as u64 - 1));
        let mut recording = Self {
            size,
            film: Film::new(size, simulation),
            palette: Palette::new(),
            reels: Vec::from([(interval.max(1), MAX_FRAMES), (1, MAX_EARLY_FRAMES)].map(
                |(interval, capacity)| Reel {
                    frames: Vec::new(),
                    interval,
                    capacity,
                },
            )),
            steps: 0,
        };
        recording.fill_reels(simulation);
        recording
    }

    /// Call this after every step.
    pub(crate) fn follow(&mut self, simulation: &Simulation) {
        self.steps += 1;
        self.film.follow(simulation);
        self.fill_reels(simulation);
    }

    fn fill_reels(&mut self, simulation: &Simulation) {
        let mut frame = None;
        for index in 0..self.reels.len() {
            if self.steps.is_multiple_of(self.reels[index].interval) {
                let frame = frame.get_or_insert_with(|| self.take_frame(simulation));
                self.reels[index].push(frame.clone());
            }
        }
        if matches!(&self.reels[..], [planned, early] if early.interval >= planned.interval) {
            self.reels.pop();
        }
    }

    fn take_frame(&mut self, simulation: &Simulation) -> Frame<'static> {
        let pixels = self.film.develop(simulation).pixels.iter();
        let indices: Vec<u8> = pixels.map(|&it| self.palette.index(it)).collect();
        let mut frame =
            Frame::from_indexed_pixels(self.size.width, self.size.height, indices, None);
        frame.delay = DELAY;
        frame.make_lzw_pre_encoded();
        frame
    }

    /// Writes the GIF file. Its last frame shows the simulation as it is now.
    pub(crate) fn write_gif(
        mut self,
        writer: impl Write,
        simulation: &Simulation,
    ) -> io::Result<()> {
        let mut reel = self.reels.pop().expect("the first reel is never dropped");
        if !self.steps.is_multiple_of(reel.interval) {
            reel.frames.push(self.take_frame(simulation));
        }
        self.encode(writer, &reel.frames)
            .map_err(|error| match error {
                EncodingError::Io(error) => error,
                other => io::Error::other(other),
            })
    }

    fn encode(&self, writer: impl Write, frames: &[Frame]) -> Result<(), EncodingError> {
        let mut encoder = Encoder::new(
            writer,
            self.size.width,
            self.size.height,
            self.palette.bytes(),
        )?;
        encoder.set_repeat(Repeat::Infinite)?;
        for frame in frames {
            encoder.write_lzw_pre_encoded_frame(frame)?;
        }
        encoder.into_inner().map(drop)
    }
}

#[cfg(test)]
mod tests {
    use nbody_demo::{Kernel, Scene};

    use super::*;

    /// How many frames the GIF of a run has.
    fn frames(steps: u64, planned_steps: Option<u64>) -> usize {
        let (bodies, settings) = (Scene::Solar.bodies(0, 0), Scene::Solar.settings());
        let mut simulation = Simulation::new(&bodies, &settings, 20, Kernel::fastest()).unwrap();
        let size = Size {
            width: 8,
            height: 8,
        };
        let mut recording = Recording::of_size(size, &simulation, planned_steps);
        for _ in 0..steps {
            simulation.step().unwrap();
            recording.follow(&simulation);
            assert!(
                recording
                    .reels
                    .iter()
                    .all(|it| it.frames.len() <= MAX_FRAMES)
            );
        }
        let mut file = Vec::new();
        recording.write_gif(&mut file, &simulation).unwrap();
        let decoder = gif::Decoder::new(&*file).unwrap();
        decoder.into_iter().map(Result::unwrap).count()
    }

    #[test]
    fn a_long_run_is_thinned_out_evenly_and_keeps_its_end() {
        assert_eq!(frames(1000, Some(1000)), 1 + 1000 / 5);
        assert_eq!(frames(1000, None), 1 + 1000 / 8);
        assert_eq!(frames(1003, None), 1 + 1000 / 8 + 1);
    }

    #[test]
    fn a_run_that_ends_early_has_its_frames() {
        assert_eq!(frames(20, Some(u64::MAX)), 1 + 20);
        assert_eq!(frames(1000, Some(1_000_000)), 1 + 1000 / 16 + 1);
        assert_eq!(frames(500, Some(1000)), 1 + 500 / 5);
    }
}
