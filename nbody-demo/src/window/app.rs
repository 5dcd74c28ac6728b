//! The main thread's part: acts on input, and draws when there is something new.

use std::{
    convert::Infallible,
    sync::mpsc::Receiver,
    time::{Duration, Instant},
};

use nbody_demo::Camera;
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::WindowId,
};

use super::{
    Message,
    input::{Action, Input},
    save::save,
    stepper::Link,
    surface::Surface,
    title::{Meter, NAME},
};
use crate::{console, picture::Picture};

const FRAME_TIME: Duration = Duration::from_nanos(1_000_000_000 / 60);
/// In steps per frame.
const FIRST_SPEED: u32 = 4;
const MAX_SPEED: u32 = 1 << 14;

#[derive(Debug)]
pub(super) struct App<'a> {
    link: &'a Link,
    /// Disconnects when the stepper has written the outputs.
    stepper_ended: Receiver<Infallible>,
    /// `None` while the event loop is not running.
    surface: Option<Result<Surface, String>>,
    input: Input,
    first_camera: Camera,
    paused: bool,
    speed: u32,
    /// Whether a frame's steps were ordered, and the stepper has not answered yet.
    stepping: bool,
    /// What the window shows, and whether that is out of date.
    picture: Picture,
    stale: bool,
    next_frame: Instant,
    meter: Meter,
    title_is_stale: bool,
}

impl<'a> App<'a> {
    pub(super) fn new(link: &'a Link, stepper_ended: Receiver<Infallible>) -> Self {
        let now = Instant::now();
        Self {
            link,
            stepper_ended,
            surface: None,
            input: Input::default(),
            first_camera: link.lock().camera,
            paused: false,
            speed: FIRST_SPEED,
            stepping: false,
            picture: Picture::default(),
            stale: true,
            next_frame: now,
            meter: Meter::new(now),
            title_is_stale: true,
        }
    }

    /// Opens the window, and returns when it is closed. The error says why it could not be opened.
    pub(super) fn run(mut self, event_loop: EventLoop<Message>) -> Result<(), String> {
        match (event_loop.run_app(&mut self), self.surface.take()) {
            (_, Some(Err(reason))) => return Err(reason),
            (Err(error), None) => return Err(error.to_string()),
            (Err(error), _) => console::warn(format_args!("the window failed: {error}")),
            (Ok(()), _) => {}
        }
        Ok(())
    }

    fn act(&mut self, action: Action, event_loop: &ActiveEventLoop) {
        match action {
            Action::Orbit { yaw, pitch } => self.link.lock().camera.orbit(yaw, pitch),
            Action::Pan { right, up } => self.link.lock().camera.pan(right, up),
            Action::Zoom(factor) => self.link.lock().camera.zoom(factor),
            Action::TogglePause => self.set_paused(!self.paused),
            Action::SingleStep => {
                self.set_paused(true);
                // A held key must not queue up minutes of slow steps.
                (self.link).order(|it| it.single_steps = (it.single_steps + 1).min(16));
            }
            Action::Reset => {
                self.link.lock().camera = self.first_camera;
                (self.link).order(|it| (it.reset, it.single_steps) = (true, 0));
            }
            Action::Faster => self.speed = (self.speed * 2).min(MAX_SPEED),
            Action::Slower => self.speed = (self.speed / 2).max(1),
            Action::Save => {
                self.redraw(event_loop);
                match save(&self.picture) {
                    Ok(name) => console::note(format_args!("saved {name}")),
                    Err(error) => console::warn(format_args!(
                        "cannot save a picture in the current directory: {error}"
                    )),
                }
            }
            Action::Quit => event_loop.exit(),
        }
        self.stale = true;
        self.title_is_stale |= !matches!(
            action,
            Action::Orbit { .. } | Action::Pan { .. } | Action::Zoom(_)
        );
    }

    fn set_paused(&mut self, paused: bool) {
        (self.paused, self.stepping) = (paused, false);
        self.link.order(|it| it.frame_steps = 0);
        self.meter.restart(Instant::now());
    }

    fn redraw(&mut self, event_loop: &ActiveEventLoop) {
        let Some(Ok(surface)) = &mut self.surface else {
            return;
        };
        let mut shared = self.link.lock();
        shared.draw(surface.size(), &mut self.picture);
        let progress = shared.progress;
        drop(shared);
        self.stale = false;

        // The next frame's steps run while this one goes to the screen.
        if !self.paused && !self.stepping {
            self.stepping = true;
            self.link.order(|it| it.frame_steps = self.speed);
        }
        if let Err(error) = surface.present(&self.picture) {
            console::warn(format_args!("cannot draw in the window: {error}"));
            event_loop.exit();
        }

        let measured = self.meter.count_frame(Instant::now(), progress);
        if measured || self.paused || self.title_is_stale {
            let threads = scheduler::thread_count();
            let warning = console::warnings_in_brief();
            let title = (self.meter).title(progress, self.speed, self.paused, threads, warning);
            surface.window().set_title(&title);
            self.title_is_stale = false;
        }
    }
}

impl ApplicationHandler<Message> for App<'_> {
    fn resumed(&mut self, event_loop: &ActiveEventLoop) {
        let surface = (self.surface).get_or_insert_with(|| Surface::open(event_loop, NAME));
        if surface.is_err() {
            event_loop.exit();
        } else {
            self.link.window_opened();
        }
        self.meter.restart(Instant::now());
    }

    /// On macOS, the process may end as soon as this returns.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.link.quit();
        // The window closes now, and not after a slow last step.
        self.surface.take_if(|it| it.is_ok());
        let Err(_) = self.stepper_ended.recv();
    }

    fn user_event(&mut self, event_loop: &ActiveEventLoop, message: Message) {
        match message {
            Message::Stepped => (self.stepping, self.stale) = (false, true),
            Message::End => event_loop.exit(),
        }
    }

    fn window_event(&mut self, event_loop: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(Ok(surface)) = &mut self.surface else {
            return;
        };
        match event {
            WindowEvent::Resized(size) => {
                surface.resize(size);
                self.stale = true;
            }
            WindowEvent::RedrawRequested => self.stale = true,
            _ => {
                if let Some(action) = self.input.action(&event, surface.size()) {
                    self.act(action, event_loop);
                }
            }
        }
    }

    /// Frames are paced here and not by redraw requests, which a hidden window may never get.
    fn about_to_wait(&mut self, event_loop: &ActiveEventLoop) {
        let now = Instant::now();
        if self.stale && now >= self.next_frame && !event_loop.exiting() {
            // A frame that is a little late does not delay the later ones.
            self.next_frame = (self.next_frame + FRAME_TIME).max(now);
            self.redraw(event_loop);
        }
        event_loop.set_control_flow(if self.stale {
            ControlFlow::WaitUntil(self.next_frame)
        } else {
            ControlFlow::Wait
        });
    }
}

/// Also after a panic, the stepper must end: its thread is waited for.
impl Drop for App<'_> {
    fn drop(&mut self) {
        self.link.quit();
    }
}
