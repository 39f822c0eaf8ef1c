# A tag such as v0.1.0 publishes the image and the chart to this repository's owner on ghcr.io,
# and attaches the npm package to the release.
name: Release

on:
  push:
    tags: ['v[0-9]+.[0-9]+.[0-9]+*']

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yaml

  publish:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
      packages: write
    env:
      CHART: deploy/helm/kube-proxy-exporter
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Check that the tag, the package and the chart agree on the version
        run: |
          version=${GITHUB_REF_NAME#v}
          for found in "$(jq -r .version package.json)" "$(yq .version "$CHART/Chart.yaml")" "$(yq .appVersion "$CHART/Chart.yaml")"; do
            [[ $found == "$version" ]] || { echo "::error::the tag says $version, the tree says $found"; exit 1; }
          done
          echo "VERSION=$version" >>"$GITHUB_ENV"
          echo "OWNER=${GITHUB_REPOSITORY_OWNER,,}" >>"$GITHUB_ENV"

      - uses: actions/setup-node@v4
        with:
          node-version: 24

      - name: Point the runbook links at this tag, and pack the npm package
        run: |
          jq -n --arg url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/docs/runbooks/{name}.md" \
            '{runbookUrl: $url}' >alerts/src/release.json
          npm ci --ignore-scripts
          npm run generate
          npm pack --pack-destination "$RUNNER_TEMP"

      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: azure/setup-helm@v4

      # The exporter starts without its native module, so --version alone would not notice that it is missing.
      - name: Start the image and call into its native module, on both architectures
        run: |
          for platform in linux/amd64 linux/arm64; do
            docker buildx build --platform "$platform" --load --tag smoke-test .
            run=(docker run --rm --pull never --read-only --platform "$platform")
            "${run[@]}" smoke-test --version
            "${run[@]}" --workdir /app --entrypoint node smoke-test \
              --eval "assert.equal(require('koffi').load('libc.so.6').func('int getpid()')(), process.pid)"
          done

      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}

      - name: Publish the image
        uses: docker/build-push-action@v6
        with:
          context: .
          platforms: linux/amd64,linux/arm64
          push: true
          tags: ghcr.io/${{ env.OWNER }}/kube-proxy-exporter:${{ env.VERSION }}
          provenance: true
          sbom: true
          build-args: |
            VERSION=${{ env.VERSION }}
            REVISION=${{ github.sha }}
            SOURCE=${{ github.server_url }}/${{ github.repository }}

      - name: Publish the chart, pointing at that image
        run: |
          yq -i '.image.registry = "ghcr.io" | .image.repository = strenv(OWNER) + "/kube-proxy-exporter"' "$CHART/values.yaml"
          helm package "$CHART"
          helm push "kube-proxy-exporter-$VERSION.tgz" "oci://ghcr.io/$OWNER/charts"

      - name: Attach the npm package to the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release view "$GITHUB_REF_NAME" >/dev/null || gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          gh release upload --clobber "$GITHUB_REF_NAME" "$RUNNER_TEMP/kube-proxy-exporter-$VERSION.tgz"
