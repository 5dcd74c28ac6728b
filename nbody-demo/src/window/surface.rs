//! Getting a window from the system, and pixels into it.

use std::{
    env,
    error::Error,
    num::NonZeroU32,
    panic::{self, AssertUnwindSafe},
    rc::Rc,
};

use softbuffer::{Context, SoftBufferError};
use winit::{
    dpi::{LogicalSize, PhysicalSize},
    event_loop::{ActiveEventLoop, EventLoop},
    window::Window,
};

use super::Message;
use crate::picture::{Picture, Size};

/// Whether windows come from an X server here.
const X11: bool = cfg!(all(unix, not(target_vendor = "apple")));

/// Connects to the display. The error is one line.
pub(super) fn connect() -> Result<EventLoop<Message>, String> {
    if X11 && env::var_os("DISPLAY").is_none_or(|it| it.is_empty()) {
        return Err("DISPLAY is not set".into());
    }
    attempt(|| Ok(EventLoop::with_user_event().build()?))
}

/// Turns any failure of `open` into one line. The loaders of some system libraries panic if theirs
/// is missing.
fn attempt<T>(open: impl FnOnce() -> Result<T, Box<dyn Error>>) -> Result<T, String> {
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let outcome = panic::catch_unwind(AssertUnwindSafe(open));
    panic::set_hook(hook);
    let reason = match outcome {
        Ok(Ok(opened)) => return Ok(opened),
        Ok(Err(error)) => error.to_string(),
        Err(payload) => (payload.downcast_ref::<String>().cloned())
            .or_else(|| payload.downcast_ref::<&str>().map(|&it| it.into()))
            .unwrap_or_else(|| "the window system failed".into()),
    };
    // winit puts the place in its own source first.
    let located = reason.strip_prefix("os error at ");
    let reason = (located.and_then(|it| it.split_once(": "))).map_or(&*reason, |it| it.1);
    Err(reason.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// An open window. Dropping it closes the window.
#[derive(Debug)]
pub(super) struct Surface {
    surface: softbuffer::Surface<Rc<Window>, Rc<Window>>,
    size: Size,
    /// Takes over from `surface` once that has failed.
    #[cfg(all(unix, not(target_vendor = "apple")))]
    strips: Option<super::strips::Strips>,
}

impl Surface {
    /// The error is one line.
    pub(super) fn open(event_loop: &ActiveEventLoop, title: &str) -> Result<Self, String> {
        let Size { width, height } = Size::STANDARD;
        let attributes = Window::default_attributes()
            .with_title(title)
            .with_inner_size(LogicalSize::new(width, height));
        attempt(|| {
            let window = Rc::new(event_loop.create_window(attributes)?);
            let size = picture_size(window.inner_size());
            let surface = softbuffer::Surface::new(&Context::new(window.clone())?, window)?;
            let mut opened = Self {
                surface,
                size,
                #[cfg(all(unix, not(target_vendor = "apple")))]
                strips: None,
            };
            // A display that cannot take our pixels shows it here.
            let pixels = vec![0; size.area()];
            opened.present(&Picture { size, pixels })?;
            Ok(opened)
        })
    }

    pub(super) fn window(&self) -> &Window {
        self.surface.window()
    }

    pub(super) fn size(&self) -> Size {
        self.size
    }

    pub(super) fn resize(&mut self, size: PhysicalSize<u32>) {
        self.size = picture_size(size);
    }

    #[cfg(all(unix, not(target_vendor = "apple")))]
    pub(super) fn present(&mut self, picture: &Picture) -> Result<(), Box<dyn Error>> {
        if self.strips.is_none() && self.present_whole(picture).is_err() {
            self.strips = Some(super::strips::Strips::connect(self.window())?);
        }
        (self.strips.as_ref()).map_or(Ok(()), |strips| strips.present(picture))
    }

    #[cfg(not(all(unix, not(target_vendor = "apple"))))]
    pub(super) fn present(&mut self, picture: &Picture) -> Result<(), Box<dyn Error>> {
        Ok(self.present_whole(picture)?)
    }

    fn present_whole(&mut self, picture: &Picture) -> Result<(), SoftBufferError> {
        let side = |pixels: u16| NonZeroU32::new(pixels.into()).unwrap_or(NonZeroU32::MIN);
        (self.surface).resize(side(picture.size.width), side(picture.size.height))?;
        let mut buffer = self.surface.buffer_mut()?;
        buffer.copy_from_slice(&picture.pixels);
        buffer.present()
    }
}

/// On X11 the request to destroy a window waits in a buffer, so the window would stay on the screen
/// through a slow last step. Hiding it takes effect at once.
impl Drop for Surface {
    fn drop(&mut self) {
        self.window().set_visible(false);
    }
}

fn picture_size(window: PhysicalSize<u32>) -> Size {
    let side = |pixels: u32| u16::try_from(pixels.max(1)).unwrap_or(u16::MAX);
    Size {
        width: side(window.width),
        height: side(window.height),
    }
}
