//! Programs that must not compile. Each follows a twin that does, and differs from it in one point.
//!
//! # A data race
//!
//! ```
//! let sum = std::sync::Mutex::new(0);
//! scheduler::parallel_for(|chunk| *sum.lock().unwrap() += chunk.len(), 0..100);
//! ```
//! ```compile_fail,E0594
//! let mut sum = 0;
//! scheduler::parallel_for(|chunk| sum += chunk.len(), 0..100);
//! ```
//! ```compile_fail,E0277
//! let sum = std::cell::RefCell::new(0);
//! scheduler::parallel_for(|chunk| *sum.borrow_mut() += chunk.len(), 0..100);
//! ```
//!
//! ```
//! let (mut a, mut b) = (0, 0);
//! scheduler::join(|| a += 1, || b += 1);
//! ```
//! ```compile_fail,E0499
//! let mut a = 0;
//! scheduler::join(|| a += 1, || a += 1);
//! ```
//!
//! # An `Rc` on another thread
//!
//! ```
//! use std::sync::Arc as Shared;
//! let value = Shared::new(1);
//! scheduler::scope(|scope| scope.spawn(move |_| drop(value)));
//! scheduler::parallel_for_mut(|_, _| {}, &mut [Shared::new(1)], 1);
//! scheduler::join(|| (), || Shared::new(1));
//! let scratch = scheduler::PerThread::new();
//! scheduler::parallel_for(|_| scratch.with(|| Shared::new(1), |_| {}), 0..2);
//! ```
//! ```compile_fail,E0277
//! let value = std::rc::Rc::new(1);
//! scheduler::scope(|scope| scope.spawn(move |_| drop(value)));
//! ```
//! ```compile_fail,E0277
//! scheduler::parallel_for_mut(|_, _| {}, &mut [std::rc::Rc::new(1)], 1);
//! ```
//! ```compile_fail,E0277
//! scheduler::join(|| (), || std::rc::Rc::new(1));
//! ```
//! ```compile_fail,E0277
//! let scratch = scheduler::PerThread::new();
//! scheduler::parallel_for(|_| scratch.with(|| std::rc::Rc::new(1), |_| {}), 0..2);
//! ```
//!
//! # A borrow that escapes
//!
//! ```
//! let local = 1;
//! scheduler::scope(|scope| scope.spawn(|_| assert_eq!(local, 1)));
//! ```
//! ```compile_fail,E0373
//! scheduler::scope(|scope| {
//!     let local = 1;
//!     scope.spawn(|_| assert_eq!(local, 1));
//! });
//! ```
//!
//! ```
//! let mut kept = None;
//! scheduler::scope(|scope| kept = Some(format!("{scope:?}")));
//! ```
//! ```compile_fail,E0521
//! let mut kept = None;
//! scheduler::scope(|scope| kept = Some(scope));
//! ```
//!
//! ```
//! let kept = std::sync::Mutex::new(Vec::new());
//! scheduler::parallel_for_mut(|_, chunk| kept.lock().unwrap().push(chunk[0]), &mut [1, 2], 1);
//! ```
//! ```compile_fail,E0521
//! let kept = std::sync::Mutex::new(Vec::new());
//! scheduler::parallel_for_mut(|_, chunk| kept.lock().unwrap().push(chunk), &mut [1, 2], 1);
//! ```
//!
//! # A race through an iterator
//!
//! ```
//! use scheduler::prelude::*;
//! let sum = std::sync::Mutex::new(0);
//! (0..9).into_par_iter().for_each(|n| *sum.lock().unwrap() += n);
//! ```
//! ```compile_fail,E0594
//! use scheduler::prelude::*;
//! let mut sum = 0;
//! (0..9).into_par_iter().for_each(|n| sum += n);
//! ```
//!
//! ```
//! use scheduler::prelude::*;
//! let (mut a, b) = ([1, 2], [1, 2]);
//! a.par_iter_mut().zip(&b).for_each(|(a, b)| *a += b);
//! ```
//! ```compile_fail,E0502
//! use scheduler::prelude::*;
//! let mut a = [1, 2];
//! a.par_iter_mut().zip(&a).for_each(|(a, b)| *a += b);
//! ```
//!
//! ```
//! use scheduler::prelude::*;
//! use std::{cell::Cell, sync::Arc};
//! [Cell::new(1)].par_iter_mut().count();
//! vec![Arc::new(1)].into_par_iter().count();
//! [1].par_iter().clone().map(Arc::new).count();
//! ```
//! ```compile_fail,E0599
//! use scheduler::prelude::*;
//! [std::cell::Cell::new(1)].par_iter().count();
//! ```
//! ```compile_fail,E0599
//! use scheduler::prelude::*;
//! vec![std::rc::Rc::new(1)].into_par_iter().count();
//! ```
//! ```compile_fail,E0599
//! use scheduler::prelude::*;
//! [1].par_iter_mut().clone().count();
//! ```
//! ```compile_fail,E0277
//! use scheduler::prelude::*;
//! [1].par_iter().map(std::rc::Rc::new).count();
//! ```
//!
//! # An index that is not known
//!
//! ```
//! use scheduler::prelude::*;
//! (0..9).into_par_iter().enumerate().filter(|_| true).count();
//! (0..9).into_par_iter().zip((0..9).into_par_iter()).count();
//! ```
//! ```compile_fail,E0277
//! use scheduler::prelude::*;
//! (0..9).into_par_iter().filter(|_| true).enumerate().count();
//! ```
//! ```compile_fail,E0277
//! use scheduler::prelude::*;
//! (0..9).into_par_iter().filter(|_| true).step_by(2);
//! ```
//! ```compile_fail,E0277
//! use scheduler::prelude::*;
//! (0..9).into_par_iter().filter(|_| true).map(|n| n).enumerate();
//! ```
//! ```compile_fail,E0277
//! use scheduler::prelude::*;
//! (0..9).into_par_iter().filter(|_| true).with_min_len(2);
//! ```
//! ```compile_fail,E0277
//! use scheduler::prelude::*;
//! (0..9).into_par_iter().zip((0..9).par_bridge()).count();
//! ```
//!
//! # A claim made outside the crate
//!
//! ```
//! use scheduler::prelude::*;
//! let _ = [1].par_iter_mut().par_shape();
//! ```
//! ```compile_fail,E0277
//! use scheduler::prelude::*;
//! let _ = [1].par_iter_mut().par_items(&mut (), (0..1).into());
//! ```
//! ```compile_fail,E0603
//! use scheduler::prelude::*;
//! use scheduler::parallel_iter::drive::Claim;
//! ```
