//! The methods that every generated request builder shares.

/// Gives a builder with `client` and `call` fields its per-call options, and makes it awaitable.
#[doc(hidden)]
#[macro_export]
macro_rules! request {
    ($name:ident, Json, $output:ty) => {
        $crate::request!($name, $output, |client, call| client.execute(&call).await?.decode());
    };
    ($name:ident, Empty) => {
        $crate::request!($name, (), |client, call| client.execute(&call).await.map(|_| ()));
    };
    ($name:ident, Reply) => {
        $crate::request!($name, $crate::Reply, |client, call| client.execute(&call).await);
    };
    ($name:ident, Text) => {
        $crate::request!($name, ::std::string::String, |client, call| client
            .execute(&call)
            .await
            .map(|reply| reply.text().into()));
    };
    ($name:ident, Bytes) => {
        $crate::request!($name, $crate::Bytes, |client, call| client
            .execute(&call)
            .await
            .map(|reply| reply.bytes().clone()));
    };
    ($name:ident, Events) => {
        $crate::request!($name, $crate::Events, |client, call| client.open(&call).await.map($crate::Events::from));
    };
    ($name:ident, $output:ty, |$client:ident, $call:ident| $send:expr) => {
        impl $name {
            /// Limits each wait for the server during this call.
            #[inline]
            pub fn with_timeout(mut self, timeout: ::std::time::Duration) -> Self {
                self.call.set_timeout(timeout);
                self
            }

            /// Sets how often this call is tried again, where that is safe.
            #[inline]
            pub fn with_retries(mut self, retries: u32) -> Self {
                self.call.set_retries(retries);
                self
            }

            /// Limits the whole call: every attempt, the pauses between them, and reading the reply.
            #[inline]
            pub fn with_deadline(mut self, deadline: ::std::time::Duration) -> Self {
                self.call.set_deadline(deadline);
                self
            }

            /// Adds a header to this call, such as your own `Idempotency-Key`.
            #[inline]
            pub fn with_header(mut self, name: &str, value: &str) -> Self {
                self.call.set_header(name, value);
                self
            }

            /// Sets an input by its wire name. One that the contract lacks goes in the body, or a read's query.
            #[inline]
            pub fn with_field(mut self, name: &str, value: impl $crate::serde::Serialize) -> Self {
                self.call.set(name, value);
                self
            }

            /// The untyped call, to inspect or to send yourself.
            #[inline]
            pub fn into_call(self) -> $crate::Call {
                self.call
            }

            /// Sends the request and gives the status, headers and bytes without decoding them.
            #[inline]
            pub async fn raw(self) -> $crate::Result<$crate::Reply> {
                self.client.execute(&self.call).await
            }
        }

        impl ::std::future::IntoFuture for $name {
            type Output = $crate::Result<$output>;
            type IntoFuture = $crate::BoxFuture<'static, Self::Output>;

            #[inline]
            fn into_future(self) -> Self::IntoFuture {
                let Self { client: $client, call: $call } = self;
                ::std::boxed::Box::pin(async move { $send })
            }
        }
    };
}
