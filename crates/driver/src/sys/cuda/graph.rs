//! A `CUgraphExec`, made by capturing a stream.

use std::ffi::c_int;
use std::sync::Arc;

use super::{Context, Handle, Stream, api};
use crate::Result;

#[derive(Debug)]
pub struct Graph {
    context: Arc<Context>,
    handle: Handle,
}

impl Stream {
    /// Makes the stream keep what is queued on it from now on, in place of running that.
    pub fn begin_capture(&self) -> Result<()> {
        /// The mode in which other threads may go on allocating.
        const THREAD_LOCAL: c_int = 1;
        // SAFETY: the stream is live while `self` is borrowed.
        unsafe { api::cuStreamBeginCapture_v2(self.enter()?.handle, THREAD_LOCAL) }
    }

    /// Ends the capture that this thread has begun, and returns its work.
    pub fn end_capture(&self) -> Result<Graph> {
        let (stream, [mut graph, mut handle]) = (self.enter()?, [Handle::NULL; 2]);
        // SAFETY: the stream is live while `self` is borrowed, and the first two calls each write one handle, to
        // a local. The executable graph does not refer to the graph that it was made from.
        unsafe {
            api::cuStreamEndCapture(stream.handle, &mut graph.0)?;
            let made = api::cuGraphInstantiateWithFlags(&mut handle.0, graph.0, 0);
            let _ = api::cuGraphDestroy(graph.0);
            made.map(|()| Graph { context: self.context.clone(), handle })
        }
    }

    /// # Safety
    ///
    /// The graph's work must be sound to run now.
    pub unsafe fn launch_graph(&self, graph: &Graph) -> Result<()> {
        // SAFETY: both are borrowed and so live, and by this function's contract the work is sound to run.
        unsafe { api::cuGraphLaunch(graph.handle.0, self.enter()?.handle) }
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        if let Ok(_current) = self.context.enter() {
            // SAFETY: `self` owns the graph, whose handle is not used after `drop`. The driver keeps one that is
            // running until it is done.
            let _ = unsafe { api::cuGraphExecDestroy(self.handle.0) };
        }
    }
}
