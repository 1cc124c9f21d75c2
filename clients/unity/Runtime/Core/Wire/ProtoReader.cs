#nullable enable

using System;
using System.IO;
using System.Text;

namespace Shichen
{
    /// <summary>
    /// Walks the fields of one protobuf message. A field that the caller does not ask about is skipped. Malformed
    /// bytes give an <see cref="InvalidDataException"/> and nothing else.
    /// </summary>
    internal sealed class ProtoReader
    {
        // Late in the year 2223. Sums and differences of such times still fit a long of nanoseconds.
        private const long MaxSeconds = 8_000_000_000;

        private readonly byte[] bytes;
        private readonly int end;
        private int position;
        private WireType type;

        // The field's value or, if it is delimited, its length. Then `position` is just past its content.
        private ulong value;

        public ProtoReader(byte[] bytes)
            : this(bytes, 0, bytes.Length)
        {
        }

        private ProtoReader(byte[] bytes, int position, int end)
        {
            this.bytes = bytes;
            this.position = position;
            this.end = end;
        }

        private enum WireType
        {
            Varint = 0,
            Fixed64 = 1,
            Delimited = 2,
            Fixed32 = 5,
        }

        public ulong Field { get; private set; }

        public bool Next()
        {
            if (position == end)
            {
                return false;
            }

            var tag = ReadVarint();
            (Field, type) = (tag >> 3, (WireType)(tag & 7));
            value = type switch
            {
                _ when Field == 0 => throw Malformed("field 0"),
                WireType.Varint or WireType.Delimited => ReadVarint(),
                WireType.Fixed64 => ReadFixed(8),
                WireType.Fixed32 => ReadFixed(4),
                _ => throw Malformed("a wire type that proto3 does not have"),
            };
            if (type == WireType.Delimited)
            {
                position += value <= (ulong)(end - position) ? (int)value : throw Malformed("a field past the end");
            }

            return true;
        }

        public ulong AsUInt64() => ValueOf(WireType.Varint);

        public long AsInt64() => (long)ValueOf(WireType.Varint);

        public double AsDouble() => BitConverter.Int64BitsToDouble((long)ValueOf(WireType.Fixed64));

        public string AsString() => Encoding.UTF8.GetString(bytes, ContentStart(), (int)value);

        public ProtoReader AsMessage() => new(bytes, ContentStart(), position);

        /// <summary>A Timestamp or a Duration. None that a follower reads is negative.</summary>
        public long AsNanos()
        {
            var (seconds, nanos) = (0L, 0L);
            for (var time = AsMessage(); time.Next();)
            {
                seconds = time.Field == 1 ? time.AsInt64() : seconds;
                nanos = time.Field == 2 ? time.AsInt64() : nanos;
            }

            return seconds is >= 0 and <= MaxSeconds && nanos is >= 0 and < Nanos.Second
                ? (seconds * Nanos.Second) + nanos
                : throw Malformed("a time out of range");
        }

        private static InvalidDataException Malformed(string what) => new($"the answer is malformed: it has {what}");

        private ulong ValueOf(WireType wanted) => type == wanted ? value : throw Malformed($"a mistyped field {Field}");

        private int ContentStart() => position - (int)ValueOf(WireType.Delimited);

        private byte ReadByte() => position < end ? bytes[position++] : throw Malformed("a number past the end");

        private ulong ReadVarint()
        {
            var result = 0UL;
            for (var shift = 0; shift < 64; shift += 7)
            {
                var next = ReadByte();
                result |= (ulong)(next & 0x7f) << shift;
                if (next < 0x80)
                {
                    return result;
                }
            }

            throw Malformed("a number of over ten bytes");
        }

        private ulong ReadFixed(int size)
        {
            var result = 0UL;
            for (var index = 0; index < size; index++)
            {
                result |= (ulong)ReadByte() << (8 * index);
            }

            return result;
        }
    }
}
