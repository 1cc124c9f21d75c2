using System.Text;

namespace Shichen.Tests;

internal static class WireTests
{
    private const string Head = "HTTP/1.1 200 OK\r\nContent-Type: application/grpc-web+proto\r\n";

    private static readonly byte[] Clock =
    [
        .. new ProtoWriter().Text(3, "giờ Tý").Number(8, -3).Time(16, 1_700_000_000_123_456_789).Number(21, -1)
            .Time(22, 1_700_000_600 * Nanos.Second).ToArray(),
        0x49, .. BitConverter.GetBytes(0.25), 0x91, 0x01, .. BitConverter.GetBytes(6.0),
    ];

    private static readonly byte[] Body = [.. Frame(0, Response(Clock)), .. Frame(0x80, Ascii("grpc-status: 0\r\n"))];

    public static void UnknownFieldsOfEveryTypeAreSkipped()
    {
        byte[] unknown = [.. new ProtoWriter().Number(900, -1).Text(901, "new").ToArray(), 0xf9, 0x07, .. new byte[8], 0xfd, 0x07, .. new byte[4]];
        var clock = Responses.Clock([.. unknown, .. Response([.. unknown, .. Clock, .. unknown])]);
        Check.Equal(("giờ Tý", -3L, 0.25, 6.0), (clock.Text, clock.Day, clock.Phase, clock.TimeScale));
        Check.Equal((1_700_000_000_123_456_789, ulong.MaxValue), (clock.ServerTime, clock.Revision));
    }

    public static void EachWayOfFramingABodyIsRead()
    {
        byte[][] answers =
        [
            Chunked(Body),
            [.. Ascii($"HTTP/1.1 100 Continue\r\n\r\n{Head}content-length: {Body.Length}\r\n\r\n"), .. Body],
            [.. Ascii($"{Head}\r\n"), .. Body],
        ];
        Check.That(answers.All(answer => Responses.Clock(Open(answer).ReadOnlyMessage()).Text == "giờ Tý"));
        Check.Equal("True True False", string.Join(' ', answers.Select(answer => Open(answer).KeepsConnection)));
    }

    public static void AStatusAfterMessagesEndsTheStream()
    {
        var stream = Open(Chunked([.. Frame(0, Response(Clock)), .. Frame(0x80, Ascii("grpc-status:5\r\ngrpc-message:it%20is%20gone\r\n"))]));
        Check.That(stream.ReadMessage() is not null);
        var status = Check.Throws<StatusException>(() => stream.ReadMessage());
        Check.Equal((true, "it is gone"), (status.IsRefusal, status.Message));
    }

    public static void AnOversizedAnswerIsRefusedBeforeItIsRead()
    {
        Check.Throws<InvalidDataException>(() => Open(Chunked([0, 0x7f, 0xff, 0xff, 0xff])).ReadMessage());
        Check.Throws<InvalidDataException>(() => Open(Ascii(Head + new string('x', 20_000))));
        Check.Throws<InvalidDataException>(() => Open(Ascii(Head + string.Concat(Enumerable.Repeat("a: b\r\n", 200)))));
    }

    public static void ADamagedClockIsRefusedOrCanBeShown() => Damage(Response(Clock), bytes =>
    {
        var clock = Responses.Clock(bytes);
        var face = DisplayState.BeforeContact(0).SucceededBy(Plan.Standard(0).SucceededBy(clock, null), clock.ServerTime, 0);
        Check.That(face.SucceededBy(face.Plan, 0, 0).ReadingAt(Nanos.Day).Phase is >= 0 and < 1);
    });

    public static void ADamagedHttpAnswerIsRefusedOrRead() =>
        Damage(Chunked(Body), bytes => Open(bytes).ReadOnlyMessage());

    // Any exception but those that say "malformed" fails the test.
    private static void Damage(byte[] whole, Action<byte[]> read)
    {
        const int Rounds = 20_000;
        var (random, refused) = (new Random(604), 0);
        for (var round = 0; round < Rounds; round++)
        {
            var bytes = whole[..(round % 4 == 0 ? random.Next(1, whole.Length) : whole.Length)];
            for (var flips = random.Next(1, 4); flips > 0; flips--)
            {
                bytes[random.Next(bytes.Length)] = (byte)random.Next(256);
            }

            try
            {
                read(bytes);
            }
            catch (Exception error) when (error is InvalidDataException or EndOfStreamException or StatusException)
            {
                refused++;
            }
        }

        Check.That(refused is > 0 and < Rounds);
    }

    private static GrpcWebResponse Open(byte[] answer) => new(new HttpResponse(new MemoryStream(answer)));

    private static byte[] Ascii(string text) => Encoding.ASCII.GetBytes(text);

    private static byte[] Response(byte[] clock) => new ProtoWriter().Delimited(1, clock).ToArray();

    private static byte[] Frame(byte kind, byte[] content) => [kind, 0, 0, 0, checked((byte)content.Length), .. content];

    private static byte[] Chunked(byte[] body) =>
    [
        .. Ascii($"{Head}Transfer-Encoding: chunked\r\n\r\n"),
        .. body.Chunk(11).SelectMany(chunk => (byte[])[.. Ascii($"{chunk.Length:X};x=y\r\n"), .. chunk, .. Ascii("\r\n")]),
        .. Ascii("0\r\n\r\n"),
    ];
}
