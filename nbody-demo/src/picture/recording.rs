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
const MAX_BYTES: usize = 32 << 20;
/// How long a frame shows, in hundredths of a second.
const DELAY: u16 = 4;

/// Frames at even intervals from a whole run, however long it turns out to be.
///
/// When there are too many, or they take too much memory, every second frame is dropped and the
/// interval doubles.
#[derive(Debug)]
pub(crate) struct Recording {
    size: Size,
    film: Film,
    palette: Palette,
    /// Compressed. Frame `k` shows the bodies after `k * interval` steps.
    frames: Vec<Frame<'static>>,
    interval: u64,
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
            frames: Vec::new(),
            interval: interval.max(1),
            steps: 0,
        };
        recording.take_frame(simulation);
        recording
    }

    /// Call this after every step.
    pub(crate) fn follow(&mut self, simulation: &Simulation) {
        self.steps += 1;
        self.film.follow(simulation);
        if self.steps.is_multiple_of(self.interval) {
            self.take_frame(simulation);
            let bytes: usize = self.frames.iter().map(|it| it.buffer.len()).sum();
            if self.frames.len() > MAX_FRAMES || bytes > MAX_BYTES {
                self.frames = self.frames.drain(..).step_by(2).collect();
                self.interval *= 2;
            }
        }
    }

    fn take_frame(&mut self, simulation: &Simulation) {
        let pixels = self.film.develop(simulation).pixels.iter();
        let indices: Vec<u8> = pixels.map(|&it| self.palette.index(it)).collect();
        let mut frame =
            Frame::from_indexed_pixels(self.size.width, self.size.height, indices, None);
        frame.delay = DELAY;
        frame.make_lzw_pre_encoded();
        frame.buffer.to_mut().shrink_to_fit();
        self.frames.push(frame);
    }

    /// Writes the GIF file. Its last frame shows the simulation as it is now.
    pub(crate) fn write_gif(
        mut self,
        writer: impl Write,
        simulation: &Simulation,
    ) -> io::Result<()> {
        if !self.steps.is_multiple_of(self.interval) {
            self.take_frame(simulation);
        }
        self.encode(writer).map_err(|error| match error {
            EncodingError::Io(error) => error,
            other => io::Error::other(other),
        })
    }

    fn encode(&self, writer: impl Write) -> Result<(), EncodingError> {
        let mut encoder = Encoder::new(
            writer,
            self.size.width,
            self.size.height,
            self.palette.bytes(),
        )?;
        encoder.set_repeat(Repeat::Infinite)?;
        for frame in &self.frames {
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
            assert!(recording.frames.len() <= MAX_FRAMES);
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
}
