#nullable enable

using System;

namespace Shichen
{
    internal static class RootCause
    {
        /// <summary>
        /// The innermost exception. GetBaseException stops short of it inside an AggregateException, which is how Mono
        /// throws whatever goes wrong under TLS.
        /// </summary>
        public static Exception Of(Exception error) => error.InnerException is { } inner ? Of(inner) : error;
    }
}
