//! Large pictures for an X server without shared memory (MIT-SHM), such as one behind `ssh -X`.
//!
//! softbuffer then sends a picture as one request, and X11 limits a request to 16 MB: half of a 4K
//! window. This sends it in strips, over a connection of its own.

use std::error::Error;

use winit::{
    raw_window_handle::{HasWindowHandle, RawWindowHandle},
    window::Window,
};
use x11rb::{
    connection::{Connection, RequestConnection},
    protocol::xproto::{ConnectionExt, CreateGCAux, ImageFormat, ImageOrder},
    rust_connection::RustConnection,
    wrapper::ConnectionExt as _,
};

use crate::picture::Picture;

/// The bytes of a `PutImage` request besides its pixels.
const REQUEST_HEADER: usize = 28;

#[derive(Debug)]
pub(super) struct Strips {
    connection: RustConnection,
    window: u32,
    context: u32,
    depth: u8,
}

impl Strips {
    /// The window's pixels must be `0x00RRGGBB`, as softbuffer has checked.
    pub(super) fn connect(window: &Window) -> Result<Self, Box<dyn Error>> {
        let RawWindowHandle::Xlib(handle) = window.window_handle()?.as_raw() else {
            return Err("the window is not one of X11".into());
        };
        let window = handle.window.try_into()?;
        let (connection, _) = RustConnection::connect(None)?;
        let depth = connection.get_geometry(window)?.reply()?.depth;
        let context = connection.generate_id()?;
        (connection.create_gc(context, window, &CreateGCAux::new())?).check()?;
        Ok(Self {
            connection,
            window,
            context,
            depth,
        })
    }

    pub(super) fn present(&self, picture: &Picture) -> Result<(), Box<dyn Error>> {
        let width = usize::from(picture.size.width);
        let room = self.connection.maximum_request_bytes() - REQUEST_HEADER;
        let rows = (room / (4 * width)).max(1);
        let big_endian = self.connection.setup().image_byte_order == ImageOrder::MSB_FIRST;
        let encode = |&pixel: &u32| match big_endian {
            true => pixel.to_be_bytes(),
            false => pixel.to_le_bytes(),
        };
        for (index, strip) in picture.pixels.chunks(rows * width).enumerate() {
            let bytes: Vec<[u8; 4]> = strip.iter().map(encode).collect();
            let request = self.connection.put_image(
                ImageFormat::Z_PIXMAP,
                self.window,
                self.context,
                picture.size.width,
                (strip.len() / width).try_into()?,
                0,
                (index * rows).try_into()?,
                0,
                self.depth,
                bytes.as_flattened(),
            )?;
            // The window may have been closed meanwhile, which the event loop will hear of.
            request.ignore_error();
        }
        // Waiting for the server keeps frames from piling up on a slow line.
        Ok(self.connection.sync()?)
    }
}
