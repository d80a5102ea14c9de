// Takes the place of Unity's scene: it adds the behaviour, fills in its fields, and runs frames.
using Kiln.Unity;

static class Program
{
    static void Main()
    {
        using (var player = new Player())
        {
            var shader = Assets.LoadComputeShader("examples/ripple/ripple.compute");
            player.Add<WaveGrid>(new { shader, resolution = 64 });
            player.Run(frames: 100);
        }
    }
}
