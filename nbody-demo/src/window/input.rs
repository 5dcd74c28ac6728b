//! What keys and the mouse mean.

use std::f64::consts::PI;

use winit::{
    dpi::PhysicalPosition,
    event::{KeyEvent, MouseButton, MouseScrollDelta, WindowEvent},
    keyboard::{Key, KeyCode, NamedKey, PhysicalKey},
};

use crate::picture::Size;

/// For `--help`.
pub(crate) const KEYS: &str = "\
In the window:
  drag         Orbit
  right drag   Pan; so does a drag with Shift or the middle button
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
    Pan { right: f64, up: f64 },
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
    /// The button that is held.
    dragging: Option<MouseButton>,
    shift: bool,
}

impl Input {
    /// What an event asks for, in a window of this size.
    pub(super) fn action(&mut self, event: &WindowEvent, size: Size) -> Option<Action> {
        match *event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => Some(Action::Quit),
            // A synthetic press is that of a key which was already down when the focus came.
            WindowEvent::KeyboardInput {
                ref event,
                is_synthetic: false,
                ..
            } if event.state.is_pressed() => key_action(event),
            WindowEvent::ModifiersChanged(modifiers) => {
                self.shift = modifiers.state().shift_key();
                None
            }
            WindowEvent::MouseInput { button, state, .. } => {
                self.dragging = state.is_pressed().then_some(button);
                None
            }
            WindowEvent::CursorMoved { position, .. } => {
                let from = self.pointer.replace(position)?;
                // The bodies follow the pointer, so the camera goes the other way.
                let (right, up) = (from.x - position.x, position.y - from.y);
                let (turn, unit) = (PI / f64::from(size.height), f64::from(size.unit()));
                match self.dragging? {
                    MouseButton::Left if !self.shift => Some(Action::Orbit {
                        yaw: right * turn,
                        pitch: up * turn,
                    }),
                    MouseButton::Left | MouseButton::Right | MouseButton::Middle => {
                        Some(Action::Pan {
                            right: right / unit,
                            up: up / unit,
                        })
                    }
                    _ => None,
                }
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

/// A key that types a letter of another script, such as Cyrillic, counts as the Latin letter that
/// such keyboards print beside it: the one in its place on a US keyboard.
fn latin(typed: Key<&str>, place: PhysicalKey) -> Key<&str> {
    const LAST_LATIN: char = '\u{24f}';
    match (&typed, place) {
        (Key::Character(text), PhysicalKey::Code(code)) if text.starts_with(|c| c > LAST_LATIN) => {
            match code {
                KeyCode::KeyN => Key::Character("n"),
                KeyCode::KeyQ => Key::Character("q"),
                KeyCode::KeyR => Key::Character("r"),
                KeyCode::KeyS => Key::Character("s"),
                _ => typed,
            }
        }
        _ => typed,
    }
}

fn key_action(event: &KeyEvent) -> Option<Action> {
    let action = match latin(event.logical_key.as_ref(), event.physical_key) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_other_scripts_go_by_the_place_of_the_key() {
        // Russian, Greek, French, Dvorak and Turkish F.
        for (typed, place, meant) in [
            ("й", KeyCode::KeyQ, "q"),
            ("ρ", KeyCode::KeyR, "r"),
            ("a", KeyCode::KeyQ, "a"),
            ("'", KeyCode::KeyQ, "'"),
            ("ı", KeyCode::KeyR, "ı"),
        ] {
            let key = latin(Key::Character(typed), place.into());
            assert_eq!(key, Key::Character(meant));
        }
    }
}
