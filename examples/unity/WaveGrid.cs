// A Unity behaviour that drives ../ripple/ripple.compute, and reports the highest wave.
using System.Collections;
using System.Linq;
using UnityEngine;
using UnityEngine.Rendering;

public class WaveGrid : MonoBehaviour
{
    [SerializeField] ComputeShader shader = null;
    [SerializeField, Range(8, 1024)] int resolution = 128;
    [SerializeField] float spacing = 0.1f;
    [SerializeField] Vector2 rippleOrigin = new Vector2(1.5f, -1);

    ComputeBuffer vertices;
    int wave, ripple;

    void OnEnable()
    {
        vertices = new ComputeBuffer(resolution * resolution, 3 * sizeof(float));
        wave = shader.FindKernel("Wave");
        ripple = shader.FindKernel("Ripple");
        shader.SetBuffer(wave, "Vertices", vertices);
        shader.SetBuffer(ripple, "Vertices", vertices);
        shader.SetInt("resolution", resolution);
        shader.SetFloat("spacing", spacing);
        shader.SetFloat("waveHeight", 0.3f);
        shader.SetFloat("rippleHeight", 0.25f);
        shader.SetVector("rippleOrigin", rippleOrigin);
    }

    void Update()
    {
        shader.SetFloat("time", Time.time);
        shader.Dispatch(wave, (resolution + 7) / 8, (resolution + 7) / 8, 1);
        shader.Dispatch(ripple, (vertices.count + 63) / 64, 1, 1);
    }

    IEnumerator Start()
    {
        while (true)
        {
            yield return new WaitForSeconds(0.5f);
            float time = Time.time;
            AsyncGPUReadback.Request(vertices, request =>
            {
                float crest = request.GetData<Vector3>().Max(vertex => vertex.y);
                Debug.Log($"at {time:F2} s the crest is {crest:F3} high");
            });
        }
    }

    void OnDisable()
    {
        vertices.Release();
    }
}
