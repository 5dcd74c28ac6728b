//! What keys and the mouse mean.

use std::f64::consts::PI;

use winit::{
    dpi::PhysicalPosition,
    event::{KeyEvent, MouseButton, MouseScrollDelta, WindowEvent},
    keyboard::{Key, NamedKey},
};

/// For `--help`.
pub(crate) const KEYS: &str = "\
In the window:
  drag         Orbit
  wheel        Zoom
  Space        Pause, or go on
  N, Right     Pause and take a single step
  R            Reset the bodies and the camera
  +, Up        Double the steps per frame; dt never changes
  -, Down      Halve the steps per frame
  S            Save a picture as nbody-0001.png, or under the next free number
  Q, Esc       Quit, and write the results";

const ZOOM_PER_NOTCH: f64 = 1.15;
/// How far a touchpad scrolls for one notch of a wheel.
const PIXELS_PER_NOTCH: f64 = 50.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Orbit { yaw: f64, pitch: f64 },
    Zoom(f64),
    TogglePause,
    SingleStep,
    Reset,
    Faster,
    Slower,
    Save,
    Quit,
}

#[derive(Debug, Default)]
pub(super) struct Input {
    pointer: Option<PhysicalPosition<f64>>,
    dragging: bool,
}

impl Input {
    /// What an event asks for, in a window that is `height` pixels high.
    pub(super) fn action(&mut self, event: &WindowEvent, height: u16) -> Option<Action> {
        match *event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => Some(Action::Quit),
            // A synthetic press is that of a key which was already down when the focus came.
            WindowEvent::KeyboardInput {
                ref event,
                is_synthetic: false,
                ..
            } if event.state.is_pressed() => key_action(event),
            WindowEvent::MouseInput {
                button: MouseButton::Left,
                state,
                ..
            } => {
                self.dragging = state.is_pressed();
                None
            }
            WindowEvent::CursorMoved { position, .. } => {
                let from = self.pointer.replace(position)?;
                // The bodies follow the pointer, so the camera goes the other way.
                let turn = PI / f64::from(height);
                self.dragging.then_some(Action::Orbit {
                    yaw: (from.x - position.x) * turn,
                    pitch: (position.y - from.y) * turn,
                })
            }
            WindowEvent::MouseWheel { delta, .. } => {
                let notches = match delta {
                    MouseScrollDelta::LineDelta(_, lines) => lines.into(),
                    MouseScrollDelta::PixelDelta(pixels) => pixels.y / PIXELS_PER_NOTCH,
                };
                Some(Action::Zoom(ZOOM_PER_NOTCH.powf(notches)))
            }
            _ => None,
        }
    }
}

fn key_action(event: &KeyEvent) -> Option<Action> {
    let action = match event.logical_key.as_ref() {
        Key::Named(NamedKey::Space) => Action::TogglePause,
        Key::Character("n" | "N") | Key::Named(NamedKey::ArrowRight) => Action::SingleStep,
        Key::Character("r" | "R") => Action::Reset,
        Key::Character("+" | "=") | Key::Named(NamedKey::ArrowUp) => Action::Faster,
        Key::Character("-") | Key::Named(NamedKey::ArrowDown) => Action::Slower,
        Key::Character("s" | "S") => Action::Save,
        Key::Character("q" | "Q") | Key::Named(NamedKey::Escape) => Action::Quit,
        _ => return None,
    };
    let repeats = matches!(action, Action::SingleStep | Action::Faster | Action::Slower);
    (repeats || !event.repeat).then_some(action)
}
